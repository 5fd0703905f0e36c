// Files of items, and the messages of an intersection.
#include "test/fuzz/targets.h"
#include "test/unit/sets/scripted_peer.h"

namespace wavegate::fuzz {
namespace {

/// The first byte picks the options of the file, and the second those of its items.
void readItems(std::string_view bytes) {
  if (bytes.size() < 2)
    return;
  const uint8_t form = bytes[0];
  const uint8_t choice = bytes[1];
  constexpr std::array kForms = {"json", "fasta", "fastq", "lines", "csv", "tsv", "spaces", "vcf"};
  values::InputOptions reading;
  if (form % 16 >= 8)
    reading.format = kForms[form % 8];
  if ((form & 0x20) != 0)
    reading.header = (form & 0x10) != 0;
  if ((form & 0x40) != 0)
    reading.record = "1";
  const std::vector<std::string> keys[] = {{}, {"id"}, {"id", "day"}, {"2"}};
  const values::ItemOptions options{
      {(choice & 4) != 0 ? 3U : 0U, (choice & 8) != 0, (choice & 16) != 0},
      keys[choice % 4],
      (choice & 32) != 0};
  values::ItemList list(values::Document::fromBytes(bytes.substr(2), "in", reading), options);
  static sets::ThreadPool pool(1);
  list.dropRepeats(sets::findFirsts(list.items, pool));
  require(list.rows.size() == (options.keepsRows ? list.items.size() : 0), "each item has its row");
  for (const std::string_view item : list.items)
    require(!item.empty() && !item.starts_with('\n'), "no item is blank, or passes for padding");
}

Cases itemSeeds() {
  using namespace std::string_literals;
  const std::string titles = "##fileformat=VCFv4.2\n##contig=<ID=chr1,length=9>\n"
                             "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO";
  return {"\0\x10one\r\n\r\n Two \none"s,
          "\0\0[\"a\\u00e9\", 12]"s,
          "\0\x21# note\nTitle\nid;x\n\"a\"\"b\";1\n;2\n"s,
          "\0\x22\"day\"\t\"id\"\n\"1\"\t5\tq\n"s,
          "\x20\3"
          "a,1\nb,2\n"s,
          "\0\x0c>a\nACgt\nN\n>b\n"s,
          "\0\4@a\nACGT\n+\n!!!!\n"s,
          "\0\x20"s + titles + "\nchr1\t5\t.\tCTT\tC,<DEL>\t.\t.\tEND=9\n",
          "\0\x20"s + titles + "\tFORMAT\ta\tb\nX\t5\t.\tA\tC,*\t.\t.\t.\tGT\t./1\t2\n"};
}

/// The first byte picks the side and what is revealed. Then come the peer's terms, its stream and
/// its last message.
void readSetMessages(std::string_view bytes) {
  const uint8_t choice = bytes.empty() ? 0 : bytes[0];
  bytes.remove_prefix(!bytes.empty());
  const auto take = [&] {
    const std::string file = takeFile(bytes);
    return sets::test::Bytes(as_bytes(std::span(file)).begin(), as_bytes(std::span(file)).end());
  };
  const sets::test::Bytes terms = take();
  const std::string_view items[] = {"a", "b", "c"};
  static const test::Loopback loopback;
  test::Links links = loopback.link();
  links.connecting.send(protocol::kSetTerms, terms);
  const sets::Deal deal =
      sets::settle(links.listening, choice % 2 == 0 ? plan::Party::Alice : plan::Party::Bob,
                   {.reveal = (choice & 2) != 0 ? sets::Reveal::Items : sets::Reveal::Count,
                    .size = 3,
                    .accepted = 9,
                    .streams = {1}});
  static const auto multiplier = curves::makeMultiplier("cpu", 1);
  static sets::ThreadPool pool(1);
  const sets::test::Bytes stream = take();
  if (deal.hasEmptySet())
    return;
  const sets::test::Scripted ended = sets::test::playAgainstScript(
      deal, {items, curves::Scalar::draw(), *multiplier, pool}, stream, take());
  if (ended.failure)
    std::rethrow_exception(ended.failure);
  require(ended.matches && ended.matches->count <= 3 &&
              std::ranges::all_of(ended.matches->indices, [](uint32_t index) { return index < 3; }),
          "the matches are among this side's items");
}

Cases setMessageSeeds() {
  const std::string_view items[] = {"a", "x", "y"};
  std::string points(3 * curves::kPointBytes, '\0');
  require(
      curves::makeMultiplier("cpu", 1)->multiply({curves::domainOf("any"), {}, curves::kPointBytes},
                                                 curves::Scalar(std::array<uint8_t, 32>{1}),
                                                 {items}, as_writable_bytes(std::span(points))),
      "a hash is a point");
  Cases seeds;
  for (const uint8_t choice : {0, 1, 2, 3}) {
    transport::Writer terms;
    terms.put(std::array<uint8_t, 5>{static_cast<uint8_t>(choice / 2), 1, 1, 0, 0});
    terms.put<uint32_t>(0);
    terms.put(values::ItemShape());
    terms.put(std::array<uint32_t, 5>{3, 9, 0, 2, 0});
    const std::string written(reinterpret_cast<const char *>(terms.bytes().data()),
                              terms.bytes().size());
    seeds.push_back(static_cast<char>(choice) +
                    joinFiles({written, points, choice / 2 == 0 ? std::string(8, '\0') : "\5"}));
  }
  return seeds;
}

} // namespace

const Target kItems{"items", readItems, itemSeeds};
const Target kSets{"sets", readSetMessages, setMessageSeeds};

} // namespace wavegate::fuzz
