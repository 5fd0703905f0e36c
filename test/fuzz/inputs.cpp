#include "runtime/values/record_list.h"
#include "test/fuzz/targets.h"
#include "test/unit/values/helpers.h"

namespace wavegate::fuzz {
namespace {

using namespace std::string_literals;

const std::vector<values::test::Fields> &inputShapes() {
  using namespace values::test;
  static const Type row = structure({"id", "ok", "tag", "hue"},
                                    {signedInt(70), boolean(), array(character(), kM), colour()});
  static const std::vector<Fields> shapes = {
      only(array(character(), kN)),
      only(array(alphabet("ACGT*"), kN)),
      only(array(signedInt(16), kN)),
      only(array(array(unsignedInt(8), kM), kN)),
      only(array(row, kN)),
      only(array(colour(), kN)),
      only(unsignedInt(200)),
      {{.name = "x", .type = character()}, {.name = "y", .type = signedInt(9)}}};
  return shapes;
}

/// The first byte picks the fields, and a record or all of them. What is read must read back the
/// same as JSON.
void readInput(std::string_view bytes) {
  const uint8_t choice = bytes.empty() ? 0 : bytes.front();
  const values::test::Fields &fields = inputShapes()[choice % inputShapes().size()];
  values::InputOptions options;
  if (choice >= 0xe0)
    options.record = choice >= 0xf0 ? "b" : "2";
  const auto document = values::Document::fromBytes(bytes.substr(!bytes.empty()), "in", options);
  const bool takesEach = (choice & 0x48) == 0x48;
  values::RecordList records;
  if (takesEach)
    records.append(document, fields);
  for (size_t i = 0; i < (takesEach ? records.size() : 1); ++i) {
    const std::string json = values::test::echo(takesEach ? records[i] : document, fields);
    require(values::test::outcome(json, fields) == json, "an output reads back");
  }
}

Cases inputSeeds() {
  return {"\0plain text\n"s,
          "\0\"a\\n\\u00e9 \xc3\xa9\""s,
          "\0\xff\xfe>\0a\0\n\0A\0C\0"s,
          "\0\x1f\x8b\x08\0\0\0\0\0\0\x03\x01\0\0\xff\xff\0\0\0\0\0\0\0\0"s,
          "\1; note\r\n>a b\r\nAC gt\r\n\r\nA*\r\n",
          "\xf1>a\nAC\n>b\nGT\n",
          "\xe1@a\nAC\n+\n@!\n@b\nGT\n+b\n!!\n",
          "\x49>a\nAC\n>b\n>c d\nGT\n",
          "\x48\"ab\"\n\n[65]\n",
          "\x4a[1, 2]\r\n[]",
          "\2[1, -2, \"0x7f\"]",
          "\2# c\nTitle\n\n\"\",\"x\"\n\"1\",5.0\n\"2\",-7\n",
          "\3,0,1\n0,3,4\n1,5,6\n",
          "\3[[1,2],[3,4]]",
          "\4sep=;\nID;note;ok;tag;hue\n12;\"a\n\"\"b\";TRUE;ab;Red\n",
          "\4"s + R"([{"id": 590295810358705651711, "ok": true, "tag": [0], "hue": "Red"}])",
          "\5alice\nRed\nBlue\n",
          "\6 0xffffffffffffffffffff\n",
          "\7x\ty\nq\t-3\n"};
}

} // namespace

const Target kInputs{"inputs", readInput, inputSeeds};

} // namespace wavegate::fuzz
