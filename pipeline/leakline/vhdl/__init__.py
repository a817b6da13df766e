"""VHDL, which GHDL synthesises and leakline writes out as SystemVerilog."""
