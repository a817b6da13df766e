project: opentitan-kmac
libraries:
  opentitan:
    pypi: pythondata-misc-opentitan
    version: 0.0.post5551
    sha256: c8624401c2c1b9541390e6c36dc981014d165d7251e29eb996f26d712babc065
    path: pythondata_misc_opentitan/resources
    ignore: [hw/top_englishbreakfast]
variants:
  kmac:
    core: lowrisc:ip:kmac
    top: kmac
    flags: [fileset_ip]
    values:
      key: {bytes: 16, shares: 2, endian: little}
      message: {bytes: 4, endian: little}
      seed: {bits: 64, random: true, endian: little}
      digest: {bytes: 32, shares: 2, endian: little}
    drive:
      clock: {clk_i: 1, clk_edn_i: 1}
      reset: {rst_ni: 0, rst_edn_ni: 0}
      registers:
        protocol: tl-ul
        addresses: {CFG: 0x10, CMD: 0x14, STATUS: 0x18, SEED: 0x20, KEY0: 0x28, KEY1: 0x68, PREFIX: 0xac, STATE: 0x400, FIFO: 0x800}
      steps:
        - write: {CFG: 0x1020031, SEED: seed}  # KMAC128, with a seed from software
        - write: {KEY0: key.0, KEY1: key.1, PREFIX: [0x4d4b2001, 0x00014341]}
        - mark: keyed
        - write: {CMD: 1}
        - {write: {FIFO: [message, 24'h020001]}, fifo: true}  # And the digest's length
        - write: {CMD: 2}
        - {poll: {STATUS: 4}, mask: 4}
        - fetch: {STATE: digest.0, STATE + 0x100: digest.1}
    reference: reference.py:kmac128
    check_runs: 20
    leakage:
      key: &key {fixed: {key: 404142434445464748494a4b4c4d4e4f}, engine: netlist}
      masks-off: {<<: *key, traces: 1000, randomness: off, exclude: {to: keyed}, expect: leak}
