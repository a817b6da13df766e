project: ibex

libraries:
  ibex:
    pypi: pythondata-cpu-ibex
    version: 0.0.post2937
    sha256: bcb32ffccc75097248a11b3e52031eca92d21c6c6161a29151c8c79d6157e1c9
    path: pythondata_cpu_ibex/system_verilog

variants:
  aes:
    core: lowrisc:ibex:ibex_top
    top: ibex_top
    firmware:
      core: leakline:sw:aes
      target: ttable
      march: rv32imc_zicsr
      memory: {base: 0x80}  # Ibex starts 0x80 past boot_addr_i
    values: {key: {bytes: 16}, plaintext: {bytes: 16}, ciphertext: {bytes: 16}}
    drive:
      clock: clk_i
      reset: {rst_ni: 0}
      tie: {scan_rst_ni: 1, fetch_enable_i: 0b0101}
      buses:
        - {protocol: obi, prefix: instr_}
        - {protocol: obi, prefix: data_}
      pc: u_ibex_core.pc_id
    reference: aes128
    leakage:
      first-order:
        fixed: {plaintext: da39a3ee5e6b4b0d3255bfef95601890}
        constant: {key: 0123456789abcdef123456789abcdef0}
        engine: netlist
        traces: 1000
        expect: leak
