// load_inline includes this, and a ROCm torch would translate it.
#pragma once
#include <hip/hip_runtime.h>
