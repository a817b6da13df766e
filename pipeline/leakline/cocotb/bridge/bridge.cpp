// The entry points of a model that Python loads. host/bridge.py is the other side.
#include <deque>
#include <memory>

#include "player.h"
#include "serve.h"

namespace {

std::unique_ptr<Requests> requests;
std::unique_ptr<Waveform> waveform;
std::unique_ptr<Player> player;
uint32_t frame_bytes, output_bytes;

}  // namespace

extern "C" {

// Reads the program, and makes the model.
void leakline_open(int requests_descriptor, int waveform_descriptor, const Host* host, const char* top) {
  requests = std::make_unique<Requests>(requests_descriptor);
  waveform = std::make_unique<Waveform>(waveform_descriptor);
  requests->one();  // No processor.
  frame_bytes = requests->one(), output_bytes = requests->one();
  player = std::make_unique<Player>(*requests, *waveform, *host);
  player->attach(model::create(waveform.get(), {}));
  vpi::top.name = top;
}

// An inout is read at another port than it is written.
void leakline_add_port(const char* name, uint32_t written, uint32_t read, const vpi::Range* ranges, uint32_t levels) {
  const Pin pin{written, 0, player->width(written)};
  vpi::signals.push_back({vpiReg, name, player->bits({read, 0, pin.width}), pin, {ranges, ranges + levels}});
}

void leakline_add_parameter(const char* name, const uint8_t* bytes, uint32_t width) {
  static std::deque<std::vector<uint8_t>> values;
  values.emplace_back(bytes, bytes + (width + 7) / 8);
  vpi::signals.push_back({vpiParameter, name, {values.back().data(), 0}, {kNone, 0, width}});
}

int leakline_serve(int replies_descriptor) {
  return serve(*requests, *waveform, replies_descriptor, *player, *player, frame_bytes, output_bytes);
}

void leakline_return() { player->function_returned(); }
void leakline_mark(uint32_t number, bool starts_exclusion) { player->mark_now(number, starts_exclusion); }
uint64_t leakline_progress() { return player->progress(); }

}
