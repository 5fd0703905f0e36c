#include "tools/wavegate/page/page.h"

#include "runtime/support/units.h"
#include "tools/wavegate/driver/description.h"
#include "tools/wavegate/page/parts.h"

#include <llvm/Support/JSON.h>

namespace wavegate::page {
namespace {

constexpr const char *kStyle =
#include "page_style.inc"
    ;

constexpr size_t kMaxListedFields = 12;
constexpr size_t kMaxTypeLength = 200;
constexpr std::array kLinkGigabits = {1, 10, 100};
/// A label of Alice's, or an oblivious transfer of Bob's.
constexpr uint64_t kBytesPerInputBit = 16;

/// What `inspect --json` says, so that the two cannot differ.
class Description {
public:
  explicit Description(const driver::Job &job)
      : json_(llvm::cantFail(llvm::json::parse(driver::describeAsJson(job)))) {}

  [[nodiscard]] std::string_view digest() const { return *root().getString("digest"); }
  [[nodiscard]] uint64_t labelBytes() const {
    return *root().getObject("stats")->getInteger("label_memory_bytes");
  }
  /// `verb` is "gives" or "learns".
  [[nodiscard]] const llvm::json::Array &fields(plan::Party party, const char *verb) const {
    return *root().getObject("parties")->getObject(plan::keyOf(party))->getArray(verb);
  }

private:
  [[nodiscard]] const llvm::json::Object &root() const { return *json_.getAsObject(); }

  llvm::json::Value json_;
};

Html listFields(const llvm::json::Array &fields) {
  Html items;
  for (size_t i = 0; i < std::min(fields.size(), kMaxListedFields); ++i) {
    const llvm::json::Object &field = *fields[i].getAsObject();
    const llvm::StringRef type = *field.getString("type");
    items += html("<li><code>{}{} <b>{}</b></code> <small>{}</small></li>",
                  type.take_front(kMaxTypeLength), type.size() > kMaxTypeLength ? "..." : "",
                  *field.getString("name"), count(*field.getInteger("bits"), "bit"));
  }
  if (fields.size() > kMaxListedFields)
    items += html("<li>and {} more</li>", fields.size() - kMaxListedFields);
  return fields.empty() ? html("nothing") : html("<ul>{}</ul>", items);
}

Html partyCard(const Description &description) {
  Html rows;
  for (const plan::Party party : {plan::Party::Alice, plan::Party::Bob})
    for (const char *verb : {"gives", "learns"})
      rows += html("<tr><th>{} {}</th><td>{}</td></tr>", plan::nameOf(party), verb,
                   listFields(description.fields(party, verb)));
  return html(
      R"(<section class="card" id="parties"><h2>Who gives and learns what</h2>)"
      R"(<table>{}</table><p class="note">The program and its sizes are public.</p></section>)",
      rows);
}

std::string formatSeconds(double seconds) {
  if (seconds < 0.001)
    return "under 1 ms";
  if (seconds < 0.9995)
    return fmt::format("{:.3g} ms", seconds * 1000);
  return seconds < 59.5 ? fmt::format("{:.3g} s", seconds) : formatDuration(seconds);
}

Html timeCard(const driver::Job &job, const plan::Figures &figures) {
  uint64_t inputBits = figures.derivedBits.alice + figures.derivedBits.bob;
  for (const plan::Field &field : job.plan().inputs)
    inputBits += field.type.bitCount(job.sizes());
  const uint64_t sent = figures.totals.tableBytes + inputBits * kBytesPerInputBit;
  Html rows;
  for (const int gigabits : kLinkGigabits) {
    const double seconds = 8.0 * sent / (gigabits * 1e9);
    rows += html(R"(<tr><th>{} Gb/s</th><td><data value="{}">{}</data></td><td>{}</td></tr>)",
                 gigabits, seconds, formatSeconds(seconds), bar(kLinkGigabits[0], gigabits));
  }
  return html(R"(<section class="card" id="time"><h2>Estimated time</h2><table>{}</table>)"
              R"(<p class="note">An estimate, not a measurement: the time that the link needs for )"
              "{} of tables and inputs. Round trips add to it, and on a fast link the gates or "
              "TLS may take longer.</p></section>",
              rows, bytes(sent));
}

Html masthead(const driver::Job &job, const Description &description) {
  Html sizes;
  for (const auto &[name, value] : job.publicValues())
    sizes += html("<li>{} = {}</li>", name, grouped(value));
  for (const plan::Size &size : job.plan().sizes)
    sizes += html("<li>the plan takes {} from 0 to {}</li>", size.name, grouped(size.max));
  const garble::Totals &totals = job.garbled().totals();
  return html(
      R"(<header><h1>{}</h1><ul class="sizes">{}</ul></header><dl id="totals">)"
      "<div><dt>AND gates</dt><dd>{}</dd></div><div><dt>Tables</dt><dd>{}</dd></div>"
      "<div><dt>Slices</dt><dd>{}</dd></div><div><dt>Label memory</dt><dd>{}</dd></div></dl>",
      job.plan().program, sizes, count(totals.andGates), bytes(totals.tableBytes),
      count(totals.slices), bytes(description.labelBytes()));
}

} // namespace

std::string render(driver::Source &source, const driver::Sizes &sizes, const driver::Job &job) {
  const Description description(job);
  const plan::Figures figures = plan::figures(job.garbled());
  return html(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}: a Wavegate plan</title>
<style>{}</style>
</head>
<body>
{}
<div class="pair">{}{}</div>
{}
{}
{}
{}
<footer>Wavegate plan <code>{}</code></footer>
</body>
</html>
)",
              job.plan().program, Html{kStyle}, masthead(job, description), partyCard(description),
              timeCard(job, figures), gridSection(job, figures), lineSection(source, sizes, job),
              memorySection(figures, description.labelBytes()), stageSection(job, figures),
              description.digest())
      .text;
}

} // namespace wavegate::page
