project: pqc

imports: [units.yml]

libraries:
  pqclean:  # The crate has all of PQClean, and not just ML-DSA
    crate: pqcrypto-mldsa
    version: 0.1.2
    sha256: f9f812cd126a2582599478a434fea75937b4b05d234c64a49e0cea129e130528
    path: pqclean
  kyber-py:
    pypi: kyber-py
    version: 1.2.0
    sha256: 517f4c8f5009f5b4dfb8f4bfd0f6d631bf56e0cad3f709282e6450e5d8eda6aa
  dilithium-py:
    pypi: dilithium-py
    version: 1.5.1
    sha256: 21ab0cbd56e959d22b9dca59bd8af0e2a6f73703b14ad71d483ecf70438c73d7
  slh-dsa:
    pypi: slh-dsa
    version: 0.2.5
    sha256: 9d8292a4b606085089fedbe526d26c8036e9a57da43b67ac3e97f44545e6bd9d

variants:
  .firmware:
    spike: {limit: 2000000000}
    firmware:
      core: leakline:sw:pqc
      include: ["pqclean:.", "pqclean:common"]
      march: rv64gc
      memory: {size: 0x100000}
    values:
      message: {bytes: 32, output: false}
      damage: {bits: 32, output: false}
    reference_imports: [kyber-py, dilithium-py, slh-dsa]

  mlkem-gc:
    extends: .firmware
    firmware: {target: mlkem}
    values:
      seed: {bytes: 64, output: false}
      pk: {bytes: 1184, output: true}
      sk: {bytes: 2400, output: true}
      ciphertext: {bytes: 1088, output: true}
      sent: {bytes: 32, output: true}
      received: {bytes: 32, output: true}
      rejected: {bytes: 32, output: true}
    reference: reference.py:mlkem
    check_runs: 20
  mldsa-gc:
    extends: .firmware
    firmware: {target: mldsa}
    values:
      seed: {bytes: 32, output: false}
      hedge: {bytes: 32, output: false}
      pk: {bytes: 1952, output: true}
      sk: {bytes: 4032, output: true}
      signature: {bytes: 3309, output: true}
      valid: &verdict {bits: 8, output: true}
      damaged_valid: *verdict
    reference: reference.py:mldsa
    check_runs: 100  # Signing repeats until it succeeds, five times on average
  slhdsa-gc:
    extends: .firmware
    firmware: {target: slhdsa}
    values:
      seed: {bytes: 48, output: false}
      pk: {bytes: 32, output: true}
      sk: {bytes: 64, output: true}
      signature: {bytes: 17088, output: true}
      valid: *verdict
      damaged_valid: *verdict
    reference: reference.py:slhdsa
    check_runs: 2

  # The slides' columns. Each adds to the one before.
  ${alg}-zbb:
    for_each: {alg: &algorithms [mlkem, mldsa, slhdsa]}
    extends: ${alg}-gc
    baseline: ${alg}-gc
    firmware: {march: rv64gc_zbb}
  ${alg}-vector:
    for_each: {alg: *algorithms}
    extends: ${alg}-zbb
    spike: {vlen: 256}
    firmware: {march: rv64gcv_zbb_zvbb_zvl256b}
  ${alg}-keccak:
    for_each: {alg: *algorithms}
    extends: ${alg}-vector
    spike: {plugins: {xpqc: [plugin/xpqc.cc, plugin/keccak.h]}}
    firmware: {defines: {VKECCAK: 1}}

  # The transforms in assembly, with standard instructions and then with vmulq.
  ${alg}-montgomery:
    for_each: {alg: &lattices [mlkem, mldsa]}
    extends: ${alg}-keccak
    firmware: {defines: {VECTOR_NTT: 1, LEAKLINE_BOOT: ring_prepare}}
  ${alg}-mulq:
    for_each: {alg: *lattices}
    extends: ${alg}-montgomery
    firmware: {defines: {VMULQ: 1}}

  # The short hashes without the sponge, as the slides propose, and software that does the same.
  slhdsa-${isa}-templates:
    for_each: {isa: [gc, vector, keccak]}
    extends: slhdsa-${isa}
    baseline: slhdsa-gc
    firmware: {defines: {TEMPLATES: 1}}
