// The k-mers of sequences. They point into one copy of each sequence, in capitals.
#include "runtime/support/option_names.h"
#include "runtime/values/item_readers.h"
#include "runtime/values/readers.h"

namespace wavegate::values {
namespace {

/// With IUPAC's codes for unsure bases.
constexpr std::string_view kBases = "ACGTRYSWKMBDHVN";
constexpr std::string_view kComplements = "TGCAYRSWMKVHDBN";

void reverseComplement(std::span<char> letters, const Place &place) {
  std::ranges::reverse(letters);
  for (char &letter : letters) {
    const size_t base = kBases.find(letter);
    if (base == std::string_view::npos)
      place.refuse("the record has {}, which is no base of DNA and has no complement; leave {} out",
                   describeLetter({&letter, 1}), option("canonical"));
    letter = kComplements[base];
  }
}

} // namespace

void readKmers(ItemSink &sink, Format format) {
  const size_t length = sink.options.kmers;
  const Type letter{.kind = Kind::Char};
  forEachRecord(sink.source, format, [&](const Record &record) {
    Letters letters(letter, true, true);
    readLetters(sink.source, record, letters);
    const size_t count = letters.codes.size();
    if (count < length)
      return;
    const Place place = sink.source.at(record.line);
    sink.expect(count - length + 1, place);
    const std::string_view read(reinterpret_cast<const char *>(letters.codes.data()), count);
    const char *forward = sink.list.keep(read).data();
    std::span<char> backward;
    if (sink.options.isCanonical)
      reverseComplement(backward = sink.list.keep(read), place);
    for (size_t start = 0; start + length <= count; ++start) {
      std::string_view kmer(forward + start, length);
      if (!backward.empty())
        kmer = std::min(kmer, {&backward[count - length - start], length});
      sink.add(kmer, kmer, place);
    }
  });
}

} // namespace wavegate::values
