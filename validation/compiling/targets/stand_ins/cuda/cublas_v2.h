// Only what torch's headers name. Used where neither the toolkit nor a wheel has the library.
#pragma once
using cublasHandle_t = struct cublasContext*;
enum cublasStatus_t { CUBLAS_STATUS_SUCCESS };
