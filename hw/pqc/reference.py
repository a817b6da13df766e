"""What the firmware in sw/pqc must give, by implementations that share no code with PQClean."""

from dilithium_py.ml_dsa import ML_DSA_65
from kyber_py.ml_kem import ML_KEM_768
from slhdsa import SecretKey, shake_128f
from slhdsa.lowlevel.addresses import Address
from slhdsa.lowlevel.xmss import XMSS

Outputs = dict[str, bytes | int]


def mlkem(seed: bytes, message: bytes, damage: int) -> Outputs:
    pk, sk = ML_KEM_768.key_derive(seed)
    sent, ciphertext = ML_KEM_768._encaps_internal(pk, message)
    return {
        "pk": pk,
        "sk": sk,
        "ciphertext": ciphertext,
        "sent": sent,
        "received": ML_KEM_768.decaps(sk, ciphertext),
        "rejected": ML_KEM_768.decaps(sk, _flipped(ciphertext, damage)),
    }


def mldsa(seed: bytes, hedge: bytes, message: bytes, damage: int) -> Outputs:
    pk, sk = ML_DSA_65.key_derive(seed)
    signature = ML_DSA_65._sign_internal(sk, b"\0\0" + message, hedge)
    return {
        "pk": pk,
        "sk": sk,
        "signature": signature,
        "valid": int(ML_DSA_65.verify(pk, message, signature)),
        "damaged_valid": int(ML_DSA_65.verify(pk, message, _flipped(signature, damage))),
    }


def slhdsa(seed: bytes, message: bytes, damage: int) -> Outputs:
    sk_seed, sk_prf, pk_seed = seed[:16], seed[16:32], seed[32:]
    top = Address(shake_128f.d - 1, 0)
    root = XMSS(shake_128f).node(sk_seed, 0, shake_128f.h_m, pk_seed, top)
    key = SecretKey((sk_seed, sk_prf, pk_seed, root), shake_128f)
    signature = key.sign_pure(message)
    return {
        "pk": key.pubkey.digest(),
        "sk": key.digest(),
        "signature": signature,
        "valid": int(key.pubkey.verify_pure(message, signature)),
        "damaged_valid": int(key.pubkey.verify_pure(message, _flipped(signature, damage))),
    }


def _flipped(data: bytes, choice: int) -> bytes:
    changed = bytearray(data)
    changed[choice // 8 % len(data)] ^= 1 << choice % 8
    return bytes(changed)
