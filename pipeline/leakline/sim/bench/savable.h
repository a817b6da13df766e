// Verilator's --savable writes `stream << member` for unpacked structs, and defines no such operator.
#pragma once

#include <type_traits>

#include "verilated_save.h"

template <typename T>
concept PlainStruct = std::is_class_v<T> && std::is_trivially_copyable_v<T>;

template <PlainStruct T>
VerilatedSerialize& operator<<(VerilatedSerialize& stream, T& value) {
  return stream.write(&value, sizeof value);
}

template <PlainStruct T>
VerilatedDeserialize& operator>>(VerilatedDeserialize& stream, T& value) {
  return stream.read(&value, sizeof value);
}
