// Runs firmware on Spike's processor. leakline/spike/machine.py is the other end.
//
// Arguments: the ISA string, the vector length or 0, and then each plug-in's name and library. The
// firmware boots once. Each run is a child process, so that a plug-in's own state starts afresh too.
#include <dlfcn.h>
#include <riscv/extension.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <string>

#include "board.h"
#include "files.h"
#include "hart.h"
#include "tally.h"

namespace {

constexpr int kRan = 77;  // A child's status, which a plug-in's own exit() would hardly give.
constexpr char kPrivileges[] = "MSU";

// One share of a value.
struct Symbol {
  uint32_t address, offset, size;
};

std::map<std::string, std::function<extension_t*()>> registered;

// What to report if the process dies.
Fault fatal{Fault::kIsa};
const Board* running = nullptr;

void die(int signal) {
  if (running) fatal = {Fault::kCrash, running->pc()};
  fatal.second = signal;
  fatal.report();
}

void catch_deaths() {
  static char spare[1 << 16];
  const stack_t stack{.ss_sp = spare, .ss_size = sizeof spare};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = die, action.sa_flags = SA_ONSTACK;
  for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) sigaction(signal, &action, nullptr);
  std::atexit([] { die(0); });
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
}

void check_isa(const char* text, reg_t vector_length) {
  const isa_parser_t isa{text, kPrivileges};
  for (const std::string& name : isa.get_extensions()) {
    std::fprintf(stderr, "no plug-in is named x%s\n", name.c_str());
    throw Fault{Fault::kIsa};
  }
  if (vector_length && isa.get_vlen() != vector_length) throw Fault{Fault::kVectorLength, isa.get_vlen()};
}

void plug_in(processor_t& processor, uint32_t number, const char* name, const char* library) {
  fatal = {Fault::kCrashAtStart, number};
  registered.clear();
  if (!dlopen(library, RTLD_NOW)) {
    std::fprintf(stderr, "\n%s\n", dlerror());
    throw Fault{Fault::kNotLoaded, number};
  }
  if (!registered.contains(name)) {
    std::fputs("\nregistered:", stderr);
    for (const auto& [other, make] : registered) std::fprintf(stderr, " %s", other.c_str());
    throw Fault{Fault::kNotRegistered, number};
  }
  processor.register_extension(registered[name]());
  processor.build_opcode_map();
  processor.reset();
}

void serve(int count, char** arguments) {
  check_isa(arguments[1], std::atoi(arguments[2]));
  Request request;
  Tally tally{request.one(), request.one()};
  Board board{request, tally};
  processor_t processor{arguments[1], kPrivileges, &board.get_cfg(), &board, 0, false, stderr, std::cerr};
  board.attach(processor);
  for (int at = 3; at + 1 < count; at += 2) plug_in(processor, (at - 3) / 2, arguments[at], arguments[at + 1]);
  // So that start-up code need not turn the floating-point, vector and custom units on.
  processor.put_csr(CSR_MSTATUS, processor.get_csr(CSR_MSTATUS) | MSTATUS_FS | MSTATUS_VS | MSTATUS_XS);
  const uint32_t entry = request.one();
  processor.get_state()->pc = processor.get_xlen() == 32 ? reg_t(int32_t(entry)) : reg_t(entry);

  Hart hart{request, board, tally, processor};
  const auto inputs = request.list<Symbol>(), outputs = request.list<Symbol>();
  const uint32_t frame_bytes = request.one();
  const auto frames = request.list<uint8_t>();
  running = &board;
  hart.run_until(Board::kReady);

  for (size_t start = 0; start < frames.size(); start += frame_bytes) {
    std::fflush(stdout);
    if (const pid_t child = fork()) {
      int status = 0;
      if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) != kRan) _exit(1);
      continue;
    }
    const uint8_t* given = &frames[start] + Fresh::kKeyBytes;
    board.fresh.restart(&frames[start]);
    for (const auto& [address, offset, size] : inputs) std::memcpy(board.addr_to_mem(address), given + offset, size);
    hart.run_until(Board::kExited);
    {
      Reply reply;
      for (const auto& [address, offset, size] : outputs) reply.bytes(board.addr_to_mem(address), size);
      reply.numbers({hart.retired()});
      tally.write(reply);
    }
    std::fflush(stdout);
    _exit(kRan);
  }
  _exit(0);
}

}  // namespace

// REGISTER_EXTENSION calls this one and not Spike's, whose list cannot be asked without searching
// the system for libraries.
void register_extension(const char* name, std::function<extension_t*()> make) { registered[name] = std::move(make); }

int main(int count, char** arguments) {
  if (count < 3) return 2;
  catch_deaths();
  try {
    serve(count, arguments);
  } catch (const Fault& fault) {
    std::fflush(stdout);
    fault.report();
  }
}
