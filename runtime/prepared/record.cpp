#include "runtime/prepared/record.h"

#include "runtime/plan/files/json_node.h"

namespace wavegate::prepared {
namespace {

constexpr const char *kFormatName = "wavegate-preparation";

} // namespace

std::string formatRecord(const Record &record) {
  const nlohmann::json json = {{"format", kFormatName},
                               {"version", kFormatVersion},
                               {"party", plan::keyOf(record.party)},
                               {"id", record.id},
                               {"source_digest", record.sourceDigest},
                               {"plan_digest", record.planDigest},
                               {"sizes", record.sizes},
                               {"tile_slices", record.tileSlices},
                               {"table_bytes", record.tableBytes},
                               {"secret_blocks", record.secretBlocks},
                               {"table_checksum", record.tableChecksum}};
  return json.dump(2) + "\n";
}

Record parseRecord(const std::string &text, const std::filesystem::path &file) {
  const std::string name = file.string();
  const auto json = nlohmann::json::parse(text, nullptr, false);
  const plan::JsonNode root(json, name);
  if (json.is_discarded())
    root.refuse("it is damaged: it is not JSON");
  if (root["format"].text() != kFormatName)
    root.refuse("it is not the record of a preparation");
  if (const int version = root["version"].integer<int>(); version != kFormatVersion)
    root.refuse(fmt::format("it has format version {}, and this Wavegate reads version {}", version,
                            kFormatVersion));
  Record record{.party = root["party"].text() == "bob" ? plan::Party::Bob : plan::Party::Alice,
                .id = root["id"].text(),
                .sourceDigest = root["source_digest"].text(),
                .planDigest = root["plan_digest"].text(),
                .tileSlices = root["tile_slices"].integer<uint32_t>(),
                .tableBytes = root["table_bytes"].integer<uint64_t>(),
                .secretBlocks = root["secret_blocks"].integer<uint64_t>(),
                .tableChecksum = root["table_checksum"].text()};
  for (const std::string &size : root["sizes"].keys())
    record.sizes[size] = root["sizes"][size].integer<int64_t>();
  return record;
}

} // namespace wavegate::prepared
