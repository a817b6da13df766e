/* SLH-DSA's F, H and PRF without the sponge. Each hashes one block, whose padding never changes and
 * stays in place between calls. slhdsa.c includes this after the functions that it replaces. */

enum { LANES = 25, PREFIX_LANES = (SPX_N + SPX_ADDR_BYTES) / 8, NODE_LANES = SPX_N / 8 };

#define PADDED(nodes) \
  {[PREFIX_LANES + (nodes) * NODE_LANES] = 0x1f, [SHAKE256_RATE / 8 - 1] = 1ull << 63}
static uint64_t templates[2][LANES] = {PADDED(1), PADDED(2)};

void KeccakF1600_StatePermute(uint64_t *state);

/* vkeccak.S may replace this. */
__attribute__((weak)) void keccak_block(uint8_t digest[SPX_N], const uint64_t block[LANES]) {
  uint64_t state[LANES];
#pragma clang loop unroll(full)
  for (unsigned i = 0; i < LANES; i++) state[i] = block[i];
  KeccakF1600_StatePermute(state);
  memcpy(digest, state, SPX_N);
}

static inline void thash_template(uint8_t *digest, const uint8_t *in, unsigned nodes,
                                  const spx_ctx *context, uint32_t address[8]) {
  if (nodes > 2) {
    thash(digest, in, nodes, context, address);
    return;
  }
  uint64_t *block = templates[nodes - 1];
  memcpy(block, context->pub_seed, SPX_N);
  memcpy(block + NODE_LANES, address, SPX_ADDR_BYTES);
  memcpy(block + PREFIX_LANES, in, nodes * SPX_N);
  keccak_block(digest, block);
}

#undef thash
#undef prf_addr
#define thash thash_template
#define prf_addr(digest, context, address) thash(digest, (context)->sk_seed, 1, context, address)
