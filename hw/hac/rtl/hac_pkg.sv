// The commands and answers of hac_engine. sw/hac/hac.h has the same numbers.

package hac_pkg;

  // A column of the block, or a word of a key. Its first byte is the lowest.
  typedef logic [31:0] word_t;

  typedef enum logic [2:0] {
    OpSeed,     // Restarts the generator of masks from the entropy port
    OpCreate,   // Takes a slot for a key of 128 or 256 bits, and gives its handle
    OpLoad,     // Adds the next word to a handle's key
    OpErase,    // Clears a handle's key, and frees its slot
    OpWrite,    // Sets a column of the block
    OpEncrypt,  // Encrypts the block in place, under a handle's key
    OpRead,     // Gives a column of the block
    OpReserved  // Always Invalid
  } op_e;

  typedef enum logic [2:0] {
    Ok,
    Invalid,     // No such command or size of key
    Unseeded,    // There are no masks yet
    Full,        // No slot is free
    Unknown,     // The handle has not been given out since reset
    Stale,       // Its key was erased
    Incomplete,  // Its key still lacks words
    Sealed       // Its key has all its words, and none can be replaced
  } status_e;

  // A handle has its slot's number in so many bits, and above them the slot's generation.
  localparam int unsigned SlotBits = 4;

  localparam int unsigned SboxRandomBits = 34;

  // Byte n of the result is byte n + by, as in RotWord.
  function automatic word_t rotate(word_t word, int unsigned by);
    return word >> 8 * by | word << 32 - 8 * by;
  endfunction

endpackage
