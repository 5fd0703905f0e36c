#include "tools/wavegate/each/records.h"

#include "runtime/support/memory.h"

#include <algorithm>

namespace wavegate::each {
namespace {

std::string describeRecord(plan::Party party, uint32_t record) {
  return fmt::format("{}'s record {}", plan::nameOf(party), record + 1);
}

void appendRow(std::vector<int64_t> &table, std::span<const std::string> names,
               const driver::Sizes &sizes) {
  for (const std::string &name : names) {
    const auto found = sizes.values().find(name);
    table.push_back(found == sizes.values().end() ? protocol::SizeTable::kUnset : found->second);
  }
}

} // namespace

Records::Records(driver::Source &source, plan::Party party,
                 std::span<const values::Document> documents)
    : party_(party) {
  if (source.tiling().slices != 0)
    fail(Fault::Usage, "--each fills a GPU with many records at once; leave --schedule out");
  const std::vector<plan::Field> fields = source.inputsOf(party);
  for (const values::Document &document : documents)
    list_.append(document, fields);
  if (count() == 0)
    fail(Fault::Input, "{} has no records", plan::nameOf(party));
  for (uint32_t record = 0; record < count(); ++record) {
    driver::Sizes sizes = source.givenSizes();
    const values::Document document = list_[record];
    source.addInputSizes(party, document, sizes, describeRecord(party, record));
    appendRow(sizes_, source.sizeNames(), sizes);
    if (document.pad())
      keepPadded(record, source.encodePadded(party, document));
  }
}

void Records::keepPadded(uint32_t record, const SecretBits &bits) {
  const size_t bytes = (bits.size() + 7) / 8;
  if (padded_.empty())
    requireMemory(static_cast<double>(count()) * bytes, "the padded records");
  paddedLength_ = bits.size();
  SecretVector<uint8_t> &packed = padded_.try_emplace(record, bytes).first->second;
  for (size_t i = 0; i < bits.size(); ++i)
    packed[i / 8] |= bits[i] << i % 8;
}

std::optional<SecretBits> Records::paddedBits(uint32_t record) const {
  const auto found = padded_.find(record);
  if (found == padded_.end())
    return std::nullopt;
  SecretBits bits(paddedLength_);
  for (size_t i = 0; i < bits.size(); ++i)
    bits[i] = found->second[i / 8] >> i % 8 & 1;
  return bits;
}

protocol::SizeTable Records::table(const driver::Source &source, const driver::Sizes &common,
                                   Fault conflict) const {
  const std::vector<std::string> names = openSizes(source, common);
  protocol::SizeTable table{count()};
  for (uint32_t record = 0; record < count(); ++record) {
    driver::Sizes sizes = common;
    addRow(sizes, source.sizeNames(), sizes_, party_, record, conflict);
    appendRow(table.values, names, sizes);
  }
  return table;
}

std::vector<std::string> openSizes(const driver::Source &source, const driver::Sizes &common) {
  std::vector<std::string> names = source.sizeNames();
  std::erase_if(names, [&](const std::string &name) { return common.values().contains(name); });
  std::ranges::sort(names);
  return names;
}

void addRow(driver::Sizes &sizes, std::span<const std::string> names,
            std::span<const int64_t> table, plan::Party party, uint32_t record, Fault conflict) {
  plan::SizeValues values;
  for (size_t i = 0; i < names.size(); ++i)
    if (const int64_t value = table[record * names.size() + i];
        value != protocol::SizeTable::kUnset)
      values[names[i]] = value;
  sizes.add(values, {describeRecord(party, record), conflict});
}

} // namespace wavegate::each
