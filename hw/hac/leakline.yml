project: hac

libraries:
  picorv32:
    pypi: pythondata-cpu-picorv32
    version: 1.0.post218
    sha256: c6d3e405a50c54f86a436a49cc24ea2f0c00d9cc07c96e7ee12e65736d75eabd
    path: pythondata_cpu_picorv32/verilog
    cores: [vendor/picorv32.core]

variants:
  # The two sizes of key. The vectors are FIPS 197's, of appendices B, C.1 and C.3.
  .aes128:
    values: {key: {bytes: 16}, plaintext: {bytes: 16}, ciphertext: {bytes: 16}}
    reference: aes128
    vectors:
      - key: 2b7e151628aed2a6abf7158809cf4f3c
        plaintext: 3243f6a8885a308d313198a2e0370734
        ciphertext: 3925841d02dc09fbdc118597196a0b32
      - key: 000102030405060708090a0b0c0d0e0f
        plaintext: 00112233445566778899aabbccddeeff
        ciphertext: 69c4e0d86a7b0430d8cdb78070b4c55a
  .aes256:
    values: {key: {bytes: 32}, plaintext: {bytes: 16}, ciphertext: {bytes: 16}}
    reference: aes256
    vectors:
      - key: 000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f
        plaintext: 00112233445566778899aabbccddeeff
        ciphertext: 8ea2b7ca516745bfeafc49904b496089

  # The engine alone. A trace is a key's whole life, and 0x10 is the first handle after reset.
  .engine:
    core: leakline:hw:hac
    target: engine
    values: {key: {endian: little}, plaintext: {endian: little}, ciphertext: {endian: little}}
    drive: {clock: clk_i, reset: {rst_ni: 0}}
    ppa: {skip_power: true, skip_fpga: true}

  plain${size.suffix}:
    for_each:
      size: &sizes
        128:
          suffix: ""
          words: 4
          key: 0123456789abcdef123456789abcdef0
          other_key: 811e3731b0120a7842781e22b25cddf9
          toggles: 10000000
          glitches: 1000000
          more: 200000
          attacks:
            cpa:
              kind: cpa
              algorithm: aes128
              key: 0123456789abcdef123456789abcdef0
              round: last
              hypothesis: hamming-distance
              cycles: 84-87  # The ciphertext's columns replace those of round 9
              engine: netlist
              traces: 200000
              expect: leak
        256:
          suffix: "-256"
          words: 8
          key: 0123456789abcdef123456789abcdef023456789abcdef013456789abcdef012
          other_key: "0000000000000000000000000000000000000000000000000000000000000000"
          toggles: 100000
          glitches: 20000
          more: 20000
          attacks: null
    extends: [".aes${size}", .engine]
    parameters: {Masked: 0}
    drive:
      steps:
        - set: {valid_i: 1, op_i: 1, argument_i: "${size}"}  # Create
        - repeat: ${size.words}
          steps:
            - set: {op_i: 2, argument_i: 0x10, data_i: "key[32*i+31:32*i]"}  # Load
        - repeat: 4
          steps:
            - set: {op_i: 4, argument_i: i, data_i: "plaintext[32*i+31:32*i]"}  # Write
        - set: {op_i: 5, argument_i: 0x10, data_i: 0}  # Encrypt
        - repeat: 4
          steps:
            - set: {op_i: 6, argument_i: i}  # Read
            - wait: {ready_o: 1}
            - read: {data_o: "ciphertext[32*i+31:32*i]"}
        - set: {op_i: 3, argument_i: 0x10}  # Erase
        - set: {valid_i: 0}
    leakage:  # Of the S-boxes alone, as the ports would leak first
      plaintext:
        fixed: {plaintext: &block da39a3ee5e6b4b0d3255bfef95601890}
        constant: {key: "${size.key}"}
        scope: u_cipher.u_sbox
        engine: netlist
        traces: 2000
        expect: leak
      key:
        fixed: {key: "${size.other_key}"}
        constant: {plaintext: *block}
        scope: u_cipher.u_sbox
        engine: netlist
        traces: 2000
        expect: leak
    attacks: ${size.attacks}

  masked${size.suffix}:
    for_each: {size: *sizes}
    extends: [".aes${size}", .engine]
    baseline: plain${size.suffix}
    parameters: {Masked: 1}
    values:
      key: {shares: 2}
      plaintext: {shares: 2}
      ciphertext: {shares: 2}
      seed: {bits: 80, random: true}
    drive:
      setup:
        - set: {valid_i: 1, op_i: 0, entropy_i: seed}  # Seed
        - set: {valid_i: 0}
        - wait: {ready_o: 1}
      steps:
        - set: {valid_i: 1, op_i: 1, argument_i: "${size}"}
        - repeat: ${size.words}
          steps:
            - set:
                op_i: 2
                argument_i: 0x10
                data_i[31:0]: key.0[32*i+31:32*i]
                data_i[63:32]: key.1[32*i+31:32*i]
        - repeat: 4
          steps:
            - set:
                op_i: 4
                argument_i: i
                data_i[31:0]: plaintext.0[32*i+31:32*i]
                data_i[63:32]: plaintext.1[32*i+31:32*i]
        - set: {op_i: 5, argument_i: 0x10, data_i: 0}
        - repeat: 4
          steps:
            - set: {op_i: 6, argument_i: i}
            - wait: {ready_o: 1}
            - read:
                data_o[31:0]: ciphertext.0[32*i+31:32*i]
                data_o[63:32]: ciphertext.1[32*i+31:32*i]
        - set: {op_i: 3, argument_i: 0x10}
        - set: {valid_i: 0}
    leakage:
      plaintext-${model}:
        for_each:
          model: &models
            toggles: {traces: "${size.toggles}"}
            glitches: {traces: "${size.glitches}"}
        fixed:
          plaintext: &zeroing 0123456789abcdef123456789abcdef0  # So that every S-box starts on zero
        constant: {key: "${size.key}"}
        engine: netlist
        model: ${model}
        traces: ${model.traces}
      key-${model}:
        for_each: {model: *models}
        fixed: {key: "${size.other_key}"}
        constant: {plaintext: *block}
        engine: netlist
        model: ${model}
        traces: ${model.traces}
      more-plaintexts:
        fixed: {plaintext: [*block, "00000000000000000000000000000000"]}
        constant: {key: "${size.key}"}
        engine: netlist
        traces: ${size.more}
      no-randomness: &control
        fixed: {plaintext: *zeroing}
        constant: {key: "${size.key}"}
        scope: u_cipher.u_sbox
        engine: netlist
        traces: 2000
        randomness: off
        expect: leak
      no-entropy: {<<: *control, traces: 100000, scope: null, randomness: on, hold: {entropy_i: 0}}

  # All four slots in use. The key is in the last, and serves before and after another.
  masked-reuse:
    extends: masked
    baseline: null
    values: {other: {bytes: 16, shares: 2, random: true}}
    drive:
      steps:
        - repeat: 4
          steps: [set: {valid_i: 1, op_i: 1, argument_i: 128}]
        - repeat: 12
          steps:
            - set:
                op_i: 2
                argument_i: 16 + i // 4
                data_i[31:0]: other.0[32*(i%4)+31:32*(i%4)]
                data_i[63:32]: other.1[32*(i%4)+31:32*(i%4)]
        - repeat: 4
          steps:
            - set:
                op_i: 2
                argument_i: 0x13
                data_i[31:0]: key.0[32*i+31:32*i]
                data_i[63:32]: key.1[32*i+31:32*i]
        - repeat: 3
          steps:
            - repeat: 4
              steps:
                - set:
                    op_i: 4
                    argument_i: i
                    data_i[31:0]: plaintext.0[32*i+31:32*i]
                    data_i[63:32]: plaintext.1[32*i+31:32*i]
            - set: {op_i: 5, argument_i: 19 - i % 2, data_i: 0}
            - set: {op_i: 6, argument_i: 0}
            - wait: {ready_o: 1}
        - repeat: 4
          steps:
            - set: {op_i: 6, argument_i: i}
            - read:
                data_o[31:0]: ciphertext.0[32*i+31:32*i]
                data_o[63:32]: ciphertext.1[32*i+31:32*i]
        - set: {valid_i: 0}
    leakage:
      plaintext-toggles: {traces: 200000}
      key-toggles: {traces: 200000}
      plaintext-glitches: {traces: 20000}
      key-glitches: {traces: 20000}
      more-plaintexts: null
      no-randomness: null
      no-entropy: null

  # One S-box with its fresh bits as a port, on two bytes in a row.
  sbox:
    core: leakline:hw:hac
    target: engine
    top: hac_sbox
    parameters: {Bytes: 1}
    values: {x: {bytes: 2, shares: 2}, y: {bytes: 2, shares: 2}}
    drive:
      clock: clk_i
      random: [random_i]
      setup: [{cycles: 3}]
      steps:
        - set: {"data_i[7:0]": "x.0[0]", "data_i[15:8]": "x.1[0]"}
        - set: {"data_i[7:0]": "x.0[1]", "data_i[15:8]": "x.1[1]"}
        - set: {data_i: 0}
        - repeat: 2
          steps:
            - cycles: 1
            - read: {"data_o[7:0]": "y.0[i]", "data_o[15:8]": "y.1[i]"}
        - cycles: 1
    reference: ../gf256/reference.py:sbox
    check_runs: 2000
    leakage:
      probing: {fixed: {x: ["0000", "00ff", "5301"]}, model: probing, traces: 1000000}
      no-fresh-bits: {fixed: {x: "0000"}, model: probing, hold: {random_i: 0}, expect: leak}

  # PicoRV32, without the engine and with it.
  .processor:
    core: leakline:hw:hac
    top: hac_core
    firmware: {march: rv32i}
    values: {key: {output: false}, plaintext: {output: false}, ciphertext: {output: true}}
    drive:
      clock: clk_i
      reset: {rst_ni: 0}
      buses: [{protocol: valid-ready, prefix: mem_}]
      trap: {trap_o: 1}
      pc: u_cpu.dbg_insn_addr
    ppa: {skip_power: true, skip_fpga: true}

  ${code}:
    for_each: {code: [bytewise, ttable]}
    extends: [.aes128, .processor]
    parameters: {Engine: 0}
    firmware: {core: leakline:sw:aes, target: "${code}"}
    check_runs: 20

  .firmware:
    extends: .processor
    parameters: {Engine: 1}
    firmware:
      core: leakline:sw:hac
      mnemonics:
        hac.seed: {match: 0x000b, mask: 0xffffffff}
        hac.create: {match: 0x100b, mask: 0xfff0707f}
        hac.load: {match: 0x200b, mask: 0xfe00707f}
        hac.erase: {match: 0x300b, mask: 0xfff0707f}
        hac.write: {match: 0x400b, mask: 0xfe00707f}
        hac.encrypt: {match: 0x500b, mask: 0xfff0707f}
        hac.read: {match: 0x600b, mask: 0xfff0707f}
        hac.share: {match: 0x700b, mask: 0xfe00707f}
    values: {key: {shares: 2}, plaintext: {shares: 2}, ciphertext: {shares: 2}}
    drive: {random: [entropy_i]}
  firmware:
    extends: [.aes128, .firmware]
    baseline: ttable
  firmware-256:
    extends: [.aes256, .firmware]
    firmware: {defines: {KEY_BITS: 256}}
  firmware-life:
    extends: [.aes128, .firmware]
    firmware: {defines: {WHOLE_LIFE: 1}}
    leakage:
      plaintext: &on-core
        fixed: {plaintext: *zeroing}
        constant: {key: *zeroing}
        engine: netlist
        traces: 20000
      key:
        <<: *on-core
        fixed: {key: "00000000000000000000000000000000"}
        constant: {plaintext: *block}
      no-randomness: {<<: *on-core, traces: 2000, randomness: off, expect: leak}
