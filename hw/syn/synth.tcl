# Generic synthesis through Yosys's slang front end, which shows that every design is synthesisable.
# Areas come from `leakline run`, which maps each design to a cell library.

source edalize_yosys_procs.tcl

# Edalize hands over the sources as calls to Yosys's own Verilog front end. Collect them for slang.
set arguments {}
proc read_verilog {args} { lappend ::arguments [lindex $args end] }
proc verilog_defaults {action args} { lappend ::arguments {*}$args }
set_incdirs
read_files

yosys read_slang --top $top {*}$arguments
yosys synth -flatten -noabc -top $top
yosys check -assert
yosys write_verilog -noattr $name.v
