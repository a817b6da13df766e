# Lowers the black boxes in boxes.json to the cells that netlist/operators.py knows.
source lowering.tcl

yosys read_json boxes.json
merge_write_ports lowered.json {t:$memwr_v2}
lower_memories_and_arithmetic
yosys write_json lowered.json
