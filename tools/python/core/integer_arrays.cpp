#include "tools/python/core/integer_arrays.h"

#include "runtime/support/secret.h"

#include <nanobind/ndarray.h>

#include <charconv>

namespace wavegate::python {
namespace {

template <typename Integer>
using IntegerArray = nanobind::ndarray<const Integer, nanobind::c_contig, nanobind::device::cpu>;

/// Takes the numbers from `next` on.
template <typename Integer>
void appendNested(std::span<const int64_t> shape, const Integer *&next, SecretText &json) {
  if (shape.empty()) {
    std::array<char, 20> digits;
    json.append({digits.data(), std::to_chars(digits.begin(), digits.end(), *next++).ptr});
    return;
  }
  json.append("[");
  for (int64_t i = 0; i < shape.front(); ++i) {
    json.append(i == 0 ? "" : ",");
    appendNested(shape.subspan(1), next, json);
  }
  json.append("]");
}

template <typename Integer>
nanobind::bytes jsonOfIntegers(const IntegerArray<Integer> &array) {
  SecretText json;
  {
    const nanobind::gil_scoped_release release;
    const Integer *next = array.data();
    appendNested({array.shape_ptr(), array.ndim()}, next, json);
  }
  return nanobind::bytes(json.expose().data(), json.expose().size());
}

} // namespace

void bindIntegerArrays(nanobind::module_ &module) {
  module.def("json_of_integers", jsonOfIntegers<int64_t>, nanobind::arg("array").noconvert());
  module.def("json_of_integers", jsonOfIntegers<uint64_t>, nanobind::arg("array").noconvert());
}

} // namespace wavegate::python
