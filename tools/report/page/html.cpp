#include "tools/report/page/html.h"

#include "runtime/support/units.h"

#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>
#include <numeric>

namespace wavegate::page {

Html escaped(std::string_view text) {
  constexpr unsigned kControlPictures = 0x2400;
  std::string result;
  for (size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    const auto *first = reinterpret_cast<const llvm::UTF8 *>(text.data());
    const bool isLegal = llvm::isLegalUTF8Sequence(first, first + text.size()) != 0;
    length = isLegal ? llvm::getNumBytesForUTF8(*first) : 1;
    if (!isLegal || std::string_view("<>&\"'").find(text[0]) != std::string_view::npos)
      result += fmt::format("&#{};", unsigned{*first});
    else if (*first < ' ' && *first != '\t')
      result += fmt::format("&#{};", kControlPictures + *first);
    else
      result += text.substr(0, length);
  }
  return {result};
}

std::string grouped(int64_t number) { return llvm::formatv("{0:N}", number); }

Html count(uint64_t number) {
  return html(R"(<data value="{}">{}</data>)", number, grouped(number));
}

Html count(uint64_t number, std::string_view noun) {
  return html("{} {}{}", count(number), noun, number == 1 ? "" : "s");
}

Html bytes(uint64_t number) {
  return html(R"(<data value="{}">{}</data>)", number, formatQuantity(number, "B"));
}

Html bar(double part, double whole) {
  if (part == 0)
    return html(R"(<span class="bar"></span>)");
  return html(R"(<span class="bar"><i style="width:{:.1f}%"></i></span>)", 100 * part / whole);
}

std::vector<size_t> greatest(const std::vector<uint64_t> &weights, size_t most) {
  std::vector<size_t> places(weights.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, [&](size_t a, size_t b) {
    return weights[a] != weights[b] ? weights[a] > weights[b] : a < b;
  });
  places.resize(std::min(most, places.size()));
  return places;
}

} // namespace wavegate::page
