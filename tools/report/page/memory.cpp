#include "runtime/support/block.h"
#include "tools/report/page/parts.h"

#include <algorithm>

namespace wavegate::page {
namespace {

constexpr size_t kMaxListedStores = 8;
/// In the order of plan::kLabelCategories.
constexpr std::array kCategoryMeanings = {"from outside", "own wires", "results of calls",
                                          "internal"};

Html categoryTable(const plan::Peaks &peaks) {
  const uint64_t most = std::ranges::max(peaks.slice.labels);
  Html rows;
  for (const plan::LabelCategory category : plan::kLabelCategories) {
    const uint64_t labels = peaks.slice.labelsOf(category);
    rows +=
        html("<tr><th>{} <small>{}</small></th><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>",
             plan::keyOf(category), kCategoryMeanings[static_cast<size_t>(category)],
             count(peaks.slot.labelsOf(category)), count(peaks.task.labelsOf(category)),
             count(labels), bar(labels, most));
  }
  return html(R"(<table id="categories"><thead><tr><th>Category</th><td>Slot</td><td>Task</td>)"
              "<td>Slice</td><td></td></tr></thead><tbody>{}</tbody></table>",
              rows);
}

Html storeTable(const plan::Figures &figures, uint64_t allocatedBytes) {
  std::vector<uint64_t> sizes;
  sizes.reserve(figures.stores.size());
  for (const plan::StoreFigures &store : figures.stores)
    sizes.push_back(store.labels * sizeof(Block));
  Html rows;
  uint64_t rest = allocatedBytes;
  const auto addRow = [&](const Html &name, const Html &lifetime, uint64_t size) {
    rows += html("<tr><th>{}</th><td>{}</td><td>{}</td><td>{}</td></tr>", name, lifetime,
                 bytes(size), bar(size, allocatedBytes));
    rest -= size;
  };
  for (const size_t i : greatest(sizes, kMaxListedStores))
    if (const uint32_t slices = figures.stores[i].lifetime; sizes[i] != 0)
      addRow(html("<code>{}</code>", figures.stores[i].name),
             slices == 0 ? html("the run") : count(slices, "slice"), sizes[i]);
  if (rest != 0)
    addRow(html("The rest"), {}, rest);
  return html(R"(<table id="stores"><thead><tr><th>Stored wires</th><td>Kept for</td>)"
              "<td>Memory</td><td></td></tr></thead><tbody>{}</tbody></table>",
              rows);
}

} // namespace

Html memorySection(const plan::Figures &figures, uint64_t allocatedBytes) {
  return html(
      R"(<section id="memory"><h2>Label memory</h2><div class="pair">)"
      R"(<div class="card scroll"><h3>Peak labels by category</h3>{}<p class="note">A label )"
      "is {} bytes, and a task is the slots that one worker runs side by side. Registers "
      "are reused, so a run allocates less than these suggest.</p></div>"
      R"(<div class="card scroll"><h3>Allocated by each party: {}</h3>{}</div></div></section>)",
      categoryTable(figures.peaks), sizeof(Block), bytes(allocatedBytes),
      storeTable(figures, allocatedBytes));
}

} // namespace wavegate::page
