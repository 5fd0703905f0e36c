#include "runtime/session/records.h"
#include "test/unit/values/helpers.h"

#include <gmock/gmock.h>

namespace wavegate::session {
namespace {

/// Alice has up to N numbers, of as many bits as `width` gives for the peer's size M.
class BoundedSource final : public Source {
public:
  BoundedSource(const plan::SizeValues &defines, std::function<uint32_t(int64_t)> width)
      : Source({defines}), width_(std::move(width)) {
    sizeNames_ = values::test::kSizeNames;
    addDefines();
  }

  std::vector<plan::Field> outlineInputs() override { return fields(plan::kMaxScalarBits); }
  Interface exactInputs(const Sizes &sizes) override {
    return {fields(width_(sizes.values().at("M"))), sizeNames_};
  }
  Compiled compile(const Sizes & /*sizes*/, plan::Goal /*goal*/) override { return {}; }

  /// How many bits Alice's input has in a run, or the error.
  std::string read(const std::string &file, int64_t peerSize = 7) try {
    const Records records(*this, plan::Party::Alice, {{values::test::document(file)}}, false);
    const plan::Plan plan{.sizes = {{"N", 99}, {"M", 99}}, .inputs = fields(width_(peerSize))};
    const std::vector<int64_t> sizes = {records.known().values().at("N"), peerSize};
    return std::to_string(records.encode(0, plan, sizes).size());
  } catch (const Error &error) {
    return error.what();
  }

private:
  static std::vector<plan::Field> fields(uint32_t bits) {
    using namespace values::test;
    return only(bounded(unsignedInt(bits), kN));
  }

  std::function<uint32_t(int64_t)> width_;
};

TEST(Records, AreFilledToAGivenBoundOrElseSetIt) {
  const auto byte = [](int64_t) { return 8; };
  EXPECT_EQ(BoundedSource({}, byte).read("[1,2]"), std::to_string(2 * 8 + 32));
  EXPECT_EQ(BoundedSource({{"N", 5}}, byte).read("[1,2]"), std::to_string(5 * 8 + 32));
  EXPECT_EQ(BoundedSource({{"N", 1}}, byte).read("[1,2]"),
            "in: found 2 elements, but the program takes at most 1 (N)");
}

TEST(Records, ThatHideALengthAreEncodedBeforeThePartiesMeet) {
  BoundedSource source({{"N", 5}}, [](int64_t) { return 8; });
  EXPECT_THROW(Records(source, plan::Party::Alice, {{values::test::document("[256]")}}, false),
               Error);
}

TEST(Records, ThatHideALengthNeedTheSizesOfTheirType) {
  const auto same = [](int64_t size) { return size; };
  EXPECT_THAT(BoundedSource({{"N", 5}}, same).read("[1]"), testing::HasSubstr("M=VALUE"));
  EXPECT_EQ(BoundedSource({{"N", 5}, {"M", 7}}, same).read("[1]"), std::to_string(5 * 7 + 32));
  EXPECT_EQ(BoundedSource({}, same).read("[1]"), std::to_string(7 + 32));
  const auto needsSix = [](int64_t size) { return size > 5 ? 8 : throw Error(Fault::Input, "M"); };
  EXPECT_EQ(BoundedSource({{"N", 5}}, needsSix).read("[1]"), std::to_string(5 * 8 + 32));
  const auto wrong = [](int64_t) -> uint32_t { throw Error(Fault::Input, "a wrong program"); };
  EXPECT_EQ(BoundedSource({{"N", 5}}, wrong).read("[1]"), "a wrong program");
}

} // namespace
} // namespace wavegate::session
