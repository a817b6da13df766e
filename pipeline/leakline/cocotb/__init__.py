"""A team's cocotb test bench as the stimulus.

``host/`` is the Python process that takes the simulator's place on its three pipes. It loads the
model as a shared library, together with ``bridge/``, which gives cocotb the ports through VPI.
"""
