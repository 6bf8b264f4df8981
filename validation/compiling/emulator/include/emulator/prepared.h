// All that is compiled once, ahead of any row. It is the same for HIP and CUDA.
#pragma once
#include <emulator/torch_cuda.h>
// After torch, whose own names must not meet these.
#include <emulator/groups.h>
#include <emulator/halves.h>
#include <pybind11/stl.h>

#include <cassert>
#include <cfloat>
#include <iostream>
