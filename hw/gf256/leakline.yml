project: gf256

libraries:
  vexriscv:
    pypi: pythondata-cpu-vexriscv
    version: 1.0.1.post407
    sha256: 8fbdd9ee58ab2300343846e12a70e8f8f882eced13456c359a6b65a442ce0fbc
    path: pythondata_cpu_vexriscv/verilog
    cores: [vendor/vexriscv.core]

variants:
  # The three processors.
  .sw:
    core: leakline:hw:gf256
    top: gf256_core
    parameters: {Bytes: 0}
    firmware:
      core: leakline:sw:masked_aes
      march: rv32im_zicsr
      defines: {LEAKLINE_CACHES: 1, LEAKLINE_BOOT: warm_up}
      mnemonics:
        gfmul: {match: 0x600000b, mask: 0xfe00707f}
        gfmuli: {match: 0x700b, mask: 0x707f}
    drive:
      clock: clk_i
      reset: {rst_ni: 0}
      buses:
        - {protocol: wishbone, prefix: ibus_}
        - {protocol: wishbone, prefix: dbus_}
      pc:  # Each stage's own. The first match wins
        u_cpu.RegFilePlugin_regFile*: $past(u_cpu.writeBack_PC)
        u_cpu.HazardSimplePlugin_writeBackBuffer_*: $past(u_cpu.writeBack_PC)
        u_cpu.*mem_cmd*rData*: $past(u_cpu.writeBack_PC)
        u_cpu.dataCache_1.ways_0_data_symbol*: $past(u_cpu.writeBack_PC)
        u_cpu.dataCache_1.*datasymbol_read*: u_cpu.memory_PC
        u_cpu.dataCache_1: u_cpu.writeBack_PC
        u_cpu.decode_to_execute_*: u_cpu.execute_PC
        u_cpu.execute_to_memory_*: u_cpu.memory_PC
        u_cpu.*writeBack*: u_cpu.writeBack_PC
        u_cpu.*lastStage*: u_cpu.writeBack_PC
        "*dbus_*": u_cpu.writeBack_PC
        u_cpu.dBus*: u_cpu.writeBack_PC
        u_cpu.*memory_*: u_cpu.memory_PC
        u_cpu.CfuPlugin_bus_rsp_rData*: u_cpu.memory_PC
        u_cpu.*decode_*: u_cpu.decode_PC
        u_cpu.*RegFilePlugin*: u_cpu.decode_PC
        "*": u_cpu.execute_PC
      retire: {valid: u_cpu.lastStageIsFiring, pc: u_cpu.lastStagePc}
    srams: &caches ["*.ways_0_tags", "*.ways_0_data_symbol*", "*.banks_0"]
    ppa:
      black_boxes: *caches
      skip_power: true
  .byte:
    extends: .sw
    parameters: {Bytes: 1}
    firmware: {defines: {UNIT_BYTES: 1}}
  .vector:
    extends: .sw
    parameters: {Bytes: 4}
    firmware: {defines: {UNIT_BYTES: 4}}

  aes:
    extends: .sw
    firmware: {core: leakline:sw:aes, target: bytewise, defines: {LEAKLINE_BOOT: null}}
    drive: {warmup: 1}  # Fills the caches
    values:
      key: {bytes: 16, output: false}
      plaintext: {bytes: 16, output: false}
      ciphertext: {bytes: 16, output: true}
    vectors: &vectors  # FIPS 197, appendix B
      - key: 2b7e151628aed2a6abf7158809cf4f3c
        plaintext: 3243f6a8885a308d313198a2e0370734
        ciphertext: 3925841d02dc09fbdc118597196a0b32
    reference: aes128

  # Masked encryption.
  ${scheme}-sw:
    for_each:
      scheme:
        bm: {inner: 0, shares: 2}
        ip: {inner: 1, shares: 2}
        bm3: {inner: 0, shares: 3}
    extends: .sw
    baseline: aes
    firmware: {defines: {INNER_PRODUCT: "${scheme.inner}", SHARES: "${scheme.shares}"}}
    values:
      key: {bytes: 16, shares: "${scheme.shares}", output: false}
      plaintext: {bytes: 16, shares: "${scheme.shares}", output: false}
      ciphertext: {bytes: 16, shares: "${scheme.shares}", output: true}
    vectors: *vectors
    reference: aes128
  bm-byte:
    extends: [bm-sw, .byte]
    baseline: bm-sw
    leakage:
      encryption:
        fixed:
          plaintext: &key 0123456789abcdef123456789abcdef0  # So that every S-box starts on zero
        constant: {key: *key}
        engine: netlist
        traces: 1000
        expect: leak
  ${scheme}-byte:
    for_each: {scheme: [ip, bm3]}
    extends: ["${scheme}-sw", .byte]
    baseline: ${scheme}-sw
  ${scheme}-intra:
    for_each: {scheme: [bm, ip]}
    extends: ["${scheme}-sw", .vector]
    baseline: ${scheme}-sw
  ${scheme}-inter:
    for_each: {scheme: [bm, ip]}
    extends: ${scheme}-intra
    firmware: {defines: {BLOCKS: 4}}
    operations: 4
    values: {plaintext: {bytes: 64}, ciphertext: {bytes: 64}}
    vectors: null
  bm-hardened:
    extends: bm-byte
    firmware: {defines: {HARDENING: 5}}
    leakage:
      encryption: {traces: 10000, expect: no-leak}

  # Parts of it, which are short enough for many traces.
  ${code}-${part}:
    for_each:
      code: &codes  # With what each part was measured to do
        bm-byte: {shares: 2, sbox: leak, column: leak, round: leak}
        ip-byte: {shares: 2, sbox: leak, column: no-leak, round: leak}
        bm3-byte: {shares: 3, sbox: leak, column: no-leak, round: leak}
        bm-hardened: {shares: 2, sbox: no-leak, column: no-leak, round: no-leak}
      part:
        sbox: {bytes: 1, fixed: ["00", "ff"], expect: "${code.sbox}"}
        column: {bytes: 4, fixed: ["00000000", "db135345"], expect: "${code.column}"}
    extends: ${code}
    baseline: null
    firmware: {target: "${part}"}
    values:
      key: null
      plaintext: null
      ciphertext: null
      x: {bytes: "${part.bytes}", shares: "${code.shares}", output: false}
      y: {bytes: "${part.bytes}", shares: "${code.shares}", output: true}
    vectors: null
    reference: reference.py:${part}
    leakage:
      encryption: null
      first-order: {fixed: {x: "${part.fixed}"}, engine: netlist, traces: 1000000, expect: "${part.expect}"}
      no-randomness: {fixed: {x: "${part.fixed}"}, engine: netlist, <<: &off {traces: 10000, randomness: off, expect: leak}}
  ${code}-round:
    for_each: {code: *codes}
    extends: ${code}
    baseline: null
    firmware: {target: round}
    values:
      ciphertext: null
      next_key: {bytes: 16, shares: "${code.shares}", output: false}
      result: {bytes: 16, shares: "${code.shares}", output: true}
    vectors: null
    reference: reference.py:first_round
    leakage:
      encryption: null
      first-order: &round
        fixed: {plaintext: [*key, da39a3ee5e6b4b0d3255bfef95601890]}
        constant: {key: *key, next_key: 653ec9dfec950430fea15248641d8cb8}
        engine: netlist
        traces: 50000
        expect: ${code.round}
      no-randomness: {<<: [*off, *round]}

  # The steps of docs/tutorial.md. The fifth is bm-hardened-sbox.
  fix-${step}:
    for_each: {step: [1, 2, 3, 4]}
    extends: bm-byte-sbox
    firmware: {defines: {HARDENING: "${step}"}}
    leakage: {no-randomness: null}
