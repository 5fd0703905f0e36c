// These calls are short, or Python cuts them into portions, so they run on the caller's thread.
#include "tools/python/core/pairings.h"

#include "runtime/pairings/calculator.h"
#include "runtime/support/core_dumps.h"
#include "tools/python/core/call.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <cstring>
#include <map>

namespace wavegate::python {
namespace {

using pairings::Groups;
using pairings::Operation;

template <typename Byte>
using Buffer =
    nanobind::ndarray<Byte, nanobind::ndim<1>, nanobind::c_contig, nanobind::device::cpu>;

template <typename Word, typename Byte>
std::span<Word> wordsOf(const Buffer<Byte> &buffer, size_t count) {
  if (buffer.size() != count * sizeof(Word) ||
      reinterpret_cast<uintptr_t>(buffer.data()) % sizeof(Word) != 0)
    throw std::invalid_argument("a buffer has the wrong size, or is not aligned");
  return {reinterpret_cast<Word *>(buffer.data()), count};
}

nanobind::bytes bytesOf(std::span<const uint32_t> words) {
  return nanobind::bytes(words.data(), words.size_bytes());
}

Operation operationNamed(const std::string &name) {
  static const std::map<std::string, Operation> kNames = {
      {"pair", Operation::Pair},
      {"loop", Operation::Loop},
      {"final power", Operation::FinalPower},
      {"product", Operation::Product},
      {"power", Operation::Power},
      {"add 1", Operation::AddFirst},
      {"add 2", Operation::AddSecond},
      {"multiply 1", Operation::MultiplyFirst},
      {"multiply 2", Operation::MultiplySecond},
      {"clear cofactor", Operation::ClearCofactor}};
  return kNames.at(name);
}

struct GroupCalculator {
  GroupCalculator(const Groups &given, const std::string &device, unsigned threads)
      : groups(given), calculator(pairings::makeCalculator(given, device, threads)) {}

  std::optional<std::pair<size_t, bool>> calculate(const std::string &name,
                                                   const Buffer<const uint8_t> &left,
                                                   const Buffer<const uint8_t> &right,
                                                   const Buffer<uint8_t> &results) const {
    forbidCoreDumps();
    const Operation operation = operationNamed(name);
    const pairings::Widths widths = groups.widthsOf(operation);
    const size_t count = results.size() / sizeof(uint32_t) / widths.result;
    const nanobind::gil_scoped_release release;
    const std::optional<pairings::Invalid> invalid =
        calculator->calculate(operation, wordsOf<const uint32_t>(left, count * widths.left),
                              wordsOf<const uint32_t>(right, count * widths.right),
                              wordsOf<uint32_t>(results, count * widths.result));
    return invalid ? std::optional(std::pair(invalid->index, invalid->isRight)) : std::nullopt;
  }

  Groups groups;
  std::unique_ptr<pairings::Calculator> calculator;
};

void raiseAsOwn(const std::exception_ptr &thrown, void * /*unused*/) try {
  std::rethrow_exception(thrown);
} catch (const Error &error) {
  const nanobind::object kinds = nanobind::module_::import_("wavegate._errors").attr("ERRORS");
  PyErr_SetString(nanobind::object(kinds[kindOf(error.fault())]).ptr(), error.what());
}

} // namespace

void bindPairings(nanobind::module_ &module) {
  nanobind::register_exception_translator(raiseAsOwn);
  using nanobind::arg;
  nanobind::class_<Groups>(module, "Groups")
      .def(
          "__init__",
          [](Groups *groups, bool isBls) {
            new (groups) Groups{isBls ? Groups::Family::Bls12381 : Groups::Family::Bn254};
          },
          arg("is_bls"))
      .def_static(
          "composite",
          [](const nanobind::bytes &n, uint32_t l) {
            std::vector<uint32_t> words(n.size() / sizeof(uint32_t) + 1);
            std::memcpy(words.data(), n.data(), n.size());
            return Groups::composite(words, l);
          },
          arg("n"), arg("cofactor"))
      .def_static(
          "generate",
          [](uint32_t bits) {
            const pairings::Factored made = [&] {
              const nanobind::gil_scoped_release release;
              return Groups::generate(bits);
            }();
            return std::tuple(bytesOf(made.groups.n), made.groups.l, bytesOf(made.factor));
          },
          arg("bits"))
      .def(
          "widths",
          [](const Groups &groups, const std::string &name) {
            const auto [left, right, result] = groups.widthsOf(operationNamed(name));
            return std::tuple(4 * left, 4 * right, 4 * result);
          },
          arg("operation"))
      .def("generators", [](const Groups &groups) { return bytesOf(groups.generators()); })
      .def("random_curve_point",
           [](const Groups &groups) { return bytesOf(groups.randomCurvePoint()); });
  nanobind::class_<GroupCalculator>(module, "Calculator")
      .def(nanobind::init<const Groups &, const std::string &, unsigned>(), arg("groups"),
           arg("device"), arg("threads"), nanobind::call_guard<nanobind::gil_scoped_release>())
      .def("portion", [](const GroupCalculator &own) { return own.calculator->portion(); })
      .def("calculate", &GroupCalculator::calculate, arg("operation"), arg("left"), arg("right"),
           arg("results"));
}

} // namespace wavegate::python
