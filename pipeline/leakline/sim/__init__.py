"""Running a design: the program that drives it, and the child process that simulates it.

The C++ test bench in ``bench/`` is the same for every design and every manifest. It interprets a
:class:`~leakline.sim.program.Program`, so a change to ``drive`` or to firmware rebuilds no model.
"""
