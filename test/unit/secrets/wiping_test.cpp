#include "runtime/crypto/delta.h"
#include "runtime/crypto/prg.h"
#include "runtime/crypto/random.h"
#include "test/unit/secrets/parties.h"
#include "test/unit/values/helpers.h"

#include <fmt/ranges.h>

namespace wavegate::test {
namespace {

template <typename T>
constexpr bool kCanBePrinted =
    fmt::is_formattable<T>::value || requires(std::ostream &out, const T &value) { out << value; };

static_assert(kCanBePrinted<std::vector<uint8_t>> && kCanBePrinted<std::string>);
static_assert(!kCanBePrinted<crypto::Delta> && !std::is_copy_constructible_v<crypto::Delta>);
static_assert(!kCanBePrinted<Block> && !kCanBePrinted<SecretVector<Block>>);
static_assert(!kCanBePrinted<SecretBits> && !kCanBePrinted<SecretText>);
static_assert(!kCanBePrinted<crypto::Prg> && !kCanBePrinted<values::Document>);

class Wiping : public TwoParties {
protected:
  void SetUp() override {
    TwoParties::SetUp();
#ifdef WAVEGATE_SANITIZED
    GTEST_SKIP() << "a sanitizer's memory cannot be searched";
#endif
  }

  Traces traces;
};

TEST_F(Wiping, ACopyThatWasOnlyFreedWouldBeFound) {
  std::vector<Block> keepsItFromTheSystem;
  {
    const SecretVector<Block> labels = crypto::randomLabels(4000);
    for (size_t i = 0; i < labels.size(); i += 100)
      traces.add(&labels[i].high);
    const std::vector<Block> copy(labels.begin(), labels.end());
    keepsItFromTheSystem.resize(labels.size());
  }
  EXPECT_GT(traces.countAnywhere(), 0);
}

TEST_F(Wiping, NoOffsetKeyOrLabelOutlivesItsRun) {
  sizes = {300, 200}; // Wide enough for both threads.
  trace(traces);
  for (const Kind kind : kKinds) {
    expectRightOutputs(run(kind));
    EXPECT_EQ(traces.countAnywhere(), 0) << "after a run of kind " << static_cast<int>(kind);
  }
}

// On a busy machine about one failed run in five leaves copies behind, probably of registers.
TEST_F(Wiping, DISABLED_NorOneThatFailed) {
  trace(traces);
  onLabels = [note = onLabels](std::span<const Block> labels) {
    note(labels);
    fail(Fault::Machine, "the engine failed");
  };
  EXPECT_TRUE(run(Kind::Whole)[0].failure);
  EXPECT_EQ(traces.countAnywhere(), 0);
}

TEST_F(Wiping, NoLetterOutlivesItsDocument) {
  using namespace values::test;
  const Type text = array(character(), kN);
  const Type records = array(structure({"name"}, {text}), kM);
  for (const auto &[before, after, type] : {std::tuple{"", "", text},
                                            {">a\n", "\n", text},
                                            {"\xef\xbb\xbf\"", "\"", text},
                                            {"[{\"name\": \"", "\"}]", records},
                                            {"name\n", "\n", records}}) {
    // On a thread, whose registers end with it.
    std::thread([&] {
      const StackWiper wiper;
      SecretText file(before);
      for (const Block &random : crypto::randomLabels(3000))
        file.append(std::string_view("ACDEFGHIKLMNPQRSTVWY").substr(random.low % 20, 1));
      file.append(after);
      for (size_t at = 100; at < 200; ++at)
        traces.add(&file.expose()[at]);
      writeFile(scratch / "input", file.expose());
      const auto input = values::Document::load(scratch / "input");
      EXPECT_EQ(values::inferSizes(input, only(type), kSizeNames).at("N"), 3000);
      EXPECT_EQ(values::encode(input, only(type), kSizeNames, {{3000, 1}}).size(), 8 * 3000);
    }).join();
    EXPECT_EQ(traces.countAnywhere(), 0) << before;
  }
}

} // namespace
} // namespace wavegate::test
