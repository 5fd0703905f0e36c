#include "runtime/sets/order.h"

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

namespace wavegate::sets {
namespace {

TEST(Order, SortsTheWholeListAtEveryWidth) {
  ThreadPool pool(3);
  std::mt19937 random(1);
  for (const size_t width : {5, 6, 7, 8, 9, 11, 12, 32}) {
    for (const size_t count : {0, 1, 2, 700, width == 9 ? 70'000 : 3000}) {
      const Records records(count, width, Records::Content::Points);
      const Records sorted(count, width, Records::Content::Points);
      // Few values, so that the later bytes decide.
      for (size_t at = 0; at < count * width; ++at)
        records.all()[at] = std::byte(at % width < Entry::kKeyBytes ? random() % 3 * 127 : 0);
      std::vector<std::vector<std::byte>> expected;
      expected.reserve(count);
      for (size_t i = 0; i < count; ++i)
        expected.emplace_back(records.part(i, 1).begin(), records.part(i, 1).end());
      std::ranges::sort(expected);
      Order(records, pool).gather(records, sorted, pool);
      for (size_t i = 0; i < count; ++i)
        ASSERT_TRUE(std::ranges::equal(sorted.part(i, 1), expected[i])) << width << ", " << count;
    }
  }
}

std::vector<std::string> textsWithRepeats(size_t count, uint32_t kinds) {
  std::mt19937 random(count);
  std::vector<std::string> texts(count);
  for (std::string &text : texts) {
    const uint32_t number = random() % kinds;
    text = "id" + std::string(number % 3 * 7, number % 2 == 0 ? '\xe9' : '\0') +
           std::to_string(number);
  }
  return texts;
}

TEST(Order, FindsTheFirstOfEqualTexts) {
  ThreadPool pool(3);
  for (const auto &[count, kinds] : {std::pair{0, 1}, {50, 20}, {40'000, 1}, {40'000, 30'000}}) {
    const std::vector<std::string> texts = textsWithRepeats(count, kinds);
    const SecretVector<uint32_t> firsts =
        findFirsts(std::vector<std::string_view>(texts.begin(), texts.end()), pool);
    std::map<std::string, uint32_t> seen;
    for (int i = 0; i < count; ++i)
      ASSERT_EQ(firsts[i], seen.emplace(texts[i], i).first->second);
  }
}

TEST(Order, SortsTextsByTheirBytes) {
  ThreadPool pool(3);
  for (const size_t count : {0, 1, 9, 40'000}) {
    std::vector<std::string> texts = textsWithRepeats(count, 90'000);
    std::vector<uint32_t> indices(count);
    std::iota(indices.rbegin(), indices.rend(), 0);
    sortByText(indices, std::vector<std::string_view>(texts.begin(), texts.end()), pool);
    const std::vector<std::string> given = texts;
    std::ranges::sort(texts);
    for (size_t i = 0; i < count; ++i)
      ASSERT_EQ(given[indices[i]], texts[i]);
  }
}

} // namespace
} // namespace wavegate::sets
