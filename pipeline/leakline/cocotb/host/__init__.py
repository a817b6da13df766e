"""The process in which cocotb and the user's bench run. It imports little else of leakline."""
