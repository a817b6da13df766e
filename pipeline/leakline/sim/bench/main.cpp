// The simulator's arguments: the descriptors for requests, for the VCD and for replies, and then
// the signals that the VCD is to have, if not all.
#include <cstdlib>
#include <memory>

#include "bench.h"
#include "block.h"
#include "processor.h"
#include "serve.h"

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  Requests requests{std::atoi(argv[1])};
  Waveform waveform{std::atoi(argv[2])};
  const int replies_descriptor = std::atoi(argv[3]);

  const uint32_t is_processor = requests.one(), frame_bytes = requests.one(), output_bytes = requests.one();
  Bench bench{requests, waveform};
  std::unique_ptr<Driver> driver;
  if (is_processor) {
    driver = std::make_unique<Processor>(requests, bench);
  } else {
    driver = std::make_unique<Block>(requests, bench);
  }
  bench.attach(model::create(&waveform, {argv + 4, argv + argc}));
  return serve(requests, waveform, replies_descriptor, bench, *driver, frame_bytes, output_bytes);
}
