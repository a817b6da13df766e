#pragma once

constexpr unsigned kMatch = 0x0b, kMask = 0x7f;
