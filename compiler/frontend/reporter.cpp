#include "compiler/frontend/reporter.h"

#include <llvm/ADT/StringRef.h>

namespace wavegate::frontend {

Diagnostics &Reporter::report(SourceRange range, const Message &message, fmt::format_args args,
                              const std::string &otherRemedy) {
  constexpr size_t kInnerCallsShown = 3;
  diagnostics_.error(range, fmt::vformat(message.text, args));
  if (message.help != nullptr)
    diagnostics_.help(fmt::vformat(message.help, args) + otherRemedy);
  for (size_t i = calls_.size(); i-- > 0;)
    if (i == 0 || i + kInnerCallsShown >= calls_.size())
      diagnostics_.note(calls_[i].range, fmt::format("in '{}', called here", calls_[i].text));
  return diagnostics_;
}

void Reporter::rejectUnknown(const Name &name, std::string_view what,
                             std::span<const std::string> known) {
  error(name.range, messages::kUnknown, what, name.text);
  suggest(name.text, known);
  throw Rejected{};
}

void Reporter::redefined(const Name &name, SourceRange earlier, const Message &message) {
  error(name.range, message, name.text).note(earlier, "the other definition is here");
}

void Reporter::suggest(std::string_view name, std::span<const std::string> known) {
  constexpr size_t kLongestName = 64;
  if (name.size() > kLongestName)
    return;
  const std::string *best = nullptr;
  unsigned least = (name.size() + 2) / 3 + 1;
  for (const std::string &candidate : known) {
    const unsigned distance =
        llvm::StringRef(name).edit_distance_insensitive(candidate, true, least);
    if (distance < least && distance < name.size()) {
      least = distance;
      best = &candidate;
    }
  }
  if (best != nullptr)
    diagnostics_.help(fmt::format("did you mean '{}'?", *best));
}

std::string Reporter::quote(SourceRange range) const {
  constexpr size_t kLongest = 48;
  std::string text;
  for (const char character : diagnostics_.sourceText(range)) {
    if (text.size() == kLongest)
      return text + "...";
    if (static_cast<uint8_t>(character) > '~')
      text += '?';
    else if (character > ' ')
      text += character;
    else if (!text.ends_with(' '))
      text += ' ';
  }
  return text;
}

} // namespace wavegate::frontend
