# Maps RTL to a cell library. The arguments are read_slang's.
# Reads .leakline/cells.lib, and writes .leakline/netlist.v and .leakline/stat.json.

set work .leakline
set library $work/cells.lib

# Yosys's `opt`, except that registers with equal inputs stay apart: masking and redundancy
# duplicate them on purpose. A `keep` attribute would also save the registers that nothing reads.
proc simplify {args} {
    set registers {t:$*ff* t:$*latch* %u t:$sr %u}
    while true {
        yosys scratchpad -set opt.did_something 0
        yosys opt_expr {*}$args
        yosys opt_merge {*}$registers %n
        yosys opt_muxtree
        yosys opt_reduce
        yosys opt_dff -nosdff
        yosys opt_clean
        if {[yosys tee -q -s result.string scratchpad -get opt.did_something] == 0} break
    }
}

# This flattens the design.
yosys read_slang {*}$argv
yosys hierarchy -check -auto-top
yosys delete {t:$print} {t:$check} {t:$scopeinfo}

# `synth` without `fsm` and `share`, which would recode states and put shares through one operator.
simplify
yosys wreduce
yosys peepopt
yosys opt_clean
yosys alumacc
yosys opt_mem
yosys memory_collect
yosys memory_map
simplify -full
yosys techmap
yosys opt_expr -full
yosys opt_dff -nosdff
yosys opt_clean -purge

# Local rewriting and mapping for area, so that a change in one place leaves the rest as it was.
# With the dc2 and dch of Yosys's own script, changing a few gates moves a processor's area by 1%.
# Without the buffering and sizing, nets of large fan-out would make up most of the critical path.
# The script is inline because Yosys hands ABC a file's absolute path unquoted.
set constraints [open $work/abc.constr w]
puts $constraints "set_driving_cell BUF_X1\nset_load 3.9"
close $constraints
yosys dfflibmap -liberty $library
yosys abc -liberty $library -script +[join [list \
    "read_constr $work/abc.constr" \
    strash rewrite refactor rewrite {amap -m} \
    {buffer -p} upsize dnsize \
] ";"]

# OpenSTA reads only plain instances: no constants, no assignments, no expressions.
yosys setundef -zero -undriven
yosys splitnets
yosys opt_clean -purge
yosys hilomap -singleton -hicell LOGIC1_X1 Z -locell LOGIC0_X1 Z
yosys insbuf -buf BUF_X1 A Z
yosys tee -q -o $work/stat.json stat -json
yosys write_verilog -noattr -noexpr -nohex -nodec $work/netlist.v
