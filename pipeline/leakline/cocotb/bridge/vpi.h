// As much of VPI as cocotb uses, over the top module's ports.
//
// Verilator's own VPI needs signals to be public, which splits their aliases and so changes the
// toggles. With this one the model is the very one that `steps` drive.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "bench.h"
#include "sv_vpi_user.h"

namespace vpi {

struct Range {
  int32_t left, right;
};

// What a handle points to.
struct Object {
  int32_t type;
  std::string name;
  Bits bits{};  // Where its value is read.
  Pin pin{};    // Where it is written.
  std::vector<Range> ranges;  // Of each level of an array, and last of its bits.
  int32_t constant = 0;
  std::vector<Object*> rest;  // Of an iterator, last first.
};

struct Callback {
  s_cb_data data;
  uint64_t due;
  std::string value;  // For cbValueChange, as it was last seen.
};

inline Object top{vpiModule};
inline std::deque<Object> signals;
// The time in picoseconds, and what becomes of a write. `bits` has the highest first.
inline std::function<uint64_t()> now;
inline std::function<void(Pin, const std::string& bits, bool forced)> write;

// By number, which is their handle, so that they run in the order of their registration.
inline std::map<uintptr_t, Callback> callbacks;
inline uintptr_t registered = 0;

inline Object* object(vpiHandle handle) { return reinterpret_cast<Object*>(handle); }
inline vpiHandle handle(Object* object) { return reinterpret_cast<vpiHandle>(object); }

inline std::string text(const Object& signal) {
  std::string bits(signal.pin.width, '0');
  for (uint32_t index = 0; index < bits.size(); ++index) bits[bits.size() - 1 - index] += signal.bits[index];
  return bits;
}

// Runs the callbacks of one kind that are due, and returns whether there were any.
inline bool fire(int32_t reason) {
  std::vector<uintptr_t> due;
  for (auto& [number, callback] : callbacks) {
    if (callback.data.reason != reason || callback.due > now()) continue;
    if (reason == cbValueChange) {
      const std::string value = text(*object(callback.data.obj));
      if (std::exchange(callback.value, value) == value) continue;
    }
    due.push_back(number);
  }
  for (uintptr_t number : due) {
    const auto found = callbacks.find(number);
    if (found == callbacks.end()) continue;  // An earlier one has removed it.
    s_cb_data data = found->second.data;
    if (reason != cbValueChange) callbacks.erase(found);
    data.cb_rtn(&data);
  }
  return !due.empty();
}

inline uint64_t next_timer() {
  uint64_t next = UINT64_MAX;
  for (const auto& [number, callback] : callbacks) {
    if (callback.data.reason == cbAfterDelay) next = std::min(next, callback.due);
  }
  return next;
}

// cocotb keeps these for good, and asks for each once.
inline vpiHandle number(int32_t value) { return handle(new Object{.type = vpiConstant, .constant = value}); }

}  // namespace vpi

vpiHandle vpi_iterate(PLI_INT32 type, vpiHandle parent) {
  std::vector<vpi::Object*> found;
  if (!parent && type == vpiModule) found.push_back(&vpi::top);
  if (vpi::object(parent) == &vpi::top) {
    for (auto& signal : vpi::signals) {
      if (signal.type == type) found.push_back(&signal);
    }
  }
  if (found.empty()) return nullptr;
  return vpi::handle(new vpi::Object{.type = vpiIterator, .rest = {found.rbegin(), found.rend()}});
}

PLI_INT32 vpi_free_object(vpiHandle handle) {
  if (handle && vpi::object(handle)->type == vpiIterator) delete vpi::object(handle);
  return 1;
}

vpiHandle vpi_scan(vpiHandle iterator) {
  auto& rest = vpi::object(iterator)->rest;
  if (rest.empty()) return vpi_free_object(iterator), nullptr;
  vpi::Object* next = rest.back();
  rest.pop_back();
  return vpi::handle(next);
}

vpiHandle vpi_handle_by_name(PLI_BYTE8* path, vpiHandle) {
  if (path == vpi::top.name) return vpi::handle(&vpi::top);
  for (auto& signal : vpi::signals) {
    if (path == vpi::top.name + "." + signal.name) return vpi::handle(&signal);
  }
  return nullptr;
}

vpiHandle vpi_handle_by_index(vpiHandle parent, PLI_INT32 index) {
  vpi::Object part = *vpi::object(parent);
  if (part.ranges.empty()) return nullptr;
  const auto [left, right] = part.ranges.front();
  if (index < std::min(left, right) || index > std::max(left, right)) return nullptr;
  const uint32_t width = part.pin.width / (std::abs(left - right) + 1), offset = std::abs(index - right) * width;
  part.name += "[" + std::to_string(index) + "]";
  part.bits.offset += offset;
  part.pin = {part.pin.port, part.pin.offset + offset, width};
  part.ranges.erase(part.ranges.begin());
  return vpi::handle(new vpi::Object{part});
}

// An array's value is one row of bits.
vpiHandle vpi_handle(PLI_INT32 type, vpiHandle of) {
  if (type != vpiLeftRange && type != vpiRightRange) return nullptr;
  const vpi::Object& object = *vpi::object(of);
  const vpi::Range range = object.ranges.size() == 1 ? object.ranges[0] : vpi::Range{int32_t(object.pin.width - 1), 0};
  return vpi::number(type == vpiLeftRange ? range.left : range.right);
}

PLI_INT32 vpi_get(PLI_INT32 property, vpiHandle of) {
  switch (property) {
    case vpiTimePrecision: return -12;
    case vpiType: return of ? vpi::object(of)->type : vpiUndefined;
    case vpiSize: return vpi::object(of)->pin.width;
    case vpiVector: return vpi::object(of)->pin.width > 1;
    case vpiConstType: return vpiDecConst;
    default: return 0;
  }
}

PLI_BYTE8* vpi_get_str(PLI_INT32 property, vpiHandle of) {
  static std::string answer;
  const vpi::Object* object = vpi::object(of);
  const bool named = property == vpiName || property == vpiFullName || property == vpiDefName;
  answer = named ? object->name : "";
  if (property == vpiFullName && object != &vpi::top) answer = vpi::top.name + "." + answer;
  return answer.data();
}

void vpi_get_value(vpiHandle of, p_vpi_value value) {
  static std::string bits;
  const vpi::Object& object = *vpi::object(of);
  bits = vpi::text(object);
  if (value->format != vpiIntVal) {
    value->value.str = bits.data();
    return;
  }
  uint32_t number = object.type == vpiConstant ? object.constant : 0;
  for (char bit : bits) number = number << 1 | (bit == '1');
  value->value.integer = number;
}

vpiHandle vpi_put_value(vpiHandle to, p_vpi_value value, p_vpi_time, PLI_INT32 how) {
  const Pin pin = vpi::object(to)->pin;
  std::string bits(pin.width, '0');
  if (value->format == vpiIntVal) {
    for (uint32_t index = 0; index < pin.width; ++index) {
      bits[pin.width - 1 - index] += value->value.integer >> std::min(index, 31u) & 1;
    }
  } else if (value->format == vpiBinStrVal) {
    bits = (bits + value->value.str).substr(std::strlen(value->value.str));
  }
  vpi::write(pin, bits, how == vpiForceFlag || how == vpiReleaseFlag);
  return nullptr;
}

vpiHandle vpi_register_cb(p_cb_data data) {
  vpi::Callback callback{*data, 0};
  if (data->reason == cbAfterDelay) callback.due = vpi::now() + (uint64_t{data->time->high} << 32 | data->time->low);
  if (data->reason == cbValueChange) callback.value = vpi::text(*vpi::object(data->obj));
  vpi::callbacks.emplace(++vpi::registered, std::move(callback));
  return reinterpret_cast<vpiHandle>(vpi::registered);
}

PLI_INT32 vpi_remove_cb(vpiHandle callback) {
  vpi::callbacks.erase(reinterpret_cast<uintptr_t>(callback));
  return 1;
}

void vpi_get_time(vpiHandle, p_vpi_time time) { time->high = vpi::now() >> 32, time->low = vpi::now(); }

PLI_INT32 vpi_get_vlog_info(p_vpi_vlog_info info) {
  static char product[] = VERILATOR_PRODUCT, version[] = VERILATOR_VERSION;
  static char* arguments[] = {product};
  *info = {1, arguments, product, version};
  return 1;
}

PLI_INT32 vpi_chk_error(p_vpi_error_info) { return 0; }

// cocotb ends the simulation only after an error of its own, which it has printed.
PLI_INT32 vpi_control(PLI_INT32, ...) {
  std::fflush(stdout);
  _exit(1);
}
