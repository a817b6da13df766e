project: masked_alu

libraries:
  cv32e40p:
    pypi: pythondata-cpu-cv32e40p
    version: 1.0.1.post1909
    sha256: 424a04b65d854903ada62feb94a78346e60dc84c5487ed1f32405666eee6f8c3
    path: pythondata_cpu_cv32e40p/system_verilog
    cores: [vendor/cv32e40p.core]
    rename:  # The wrappers in rtl/ take these names
      rtl/cv32e40p_alu.sv: {cv32e40p_alu: cv32e40p_host_alu}
      rtl/cv32e40p_decoder.sv: {cv32e40p_decoder: cv32e40p_host_decoder}
      rtl/cv32e40p_register_file_ff.sv: {cv32e40p_register_file: cv32e40p_host_register_file}

variants:
  .cpu:
    core: leakline:hw:masked_alu
    top: masked_alu_core
    parameters: {Order: 0}
    firmware:
      core: leakline:sw:sliced
      march: rv32imc_zicsr
      mnemonics:
        m.not: {match: 0x100b, mask: 0xfff0707f}
        m.rand: {match: 0x200b, mask: 0xfffff07f}
        m.seed: {match: 0x300b, mask: 0xfff07fff}
        m.xor: {match: 0x400b, mask: 0xfe00707f}
        m.or: {match: 0x600b, mask: 0xfe00707f}
        m.and: {match: 0x700b, mask: 0xfe00707f}
    drive:
      clock: clk_i
      reset: {rst_ni: 0}
      buses:
        - {protocol: obi, prefix: instr_}
        - {protocol: obi, prefix: data_}
      pc:  # Each stage's own. The first match wins
        u_cpu.id_stage_i.register_file_i.u_host.mem*: $past(unused_pc_ex)
        u_cpu.id_stage_i.*_ex_o: unused_pc_ex
        u_cpu.id_stage_i: u_cpu.pc_id
        data_rdata_i: $past(unused_pc_ex)
        u_cpu.load_store_unit_i.*rdata*: $past(unused_pc_ex)
        "*": unused_pc_ex
      retire: {valid: u_cpu.id_stage_i.minstret, pc: u_cpu.pc_id}
    ppa: {skip_power: true}

  plain:
    extends: .cpu
    operations: 32
    values:
      key: {bytes: 16, output: false}
      plaintext: {bytes: 512, output: false}
      ciphertext: {bytes: 512, output: true}
    reference: aes128
  dh1:
    extends: plain
    parameters: {Order: 1}
    firmware: {defines: {ORDER: 1}}
    operations: 16
    values:
      key: {shares: 2}
      plaintext: {bytes: 256}
      ciphertext: {bytes: 256}
