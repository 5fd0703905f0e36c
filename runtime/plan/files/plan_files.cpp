#include "runtime/plan/files/plan_files.h"

#include "runtime/formats/shdl.h"
#include "runtime/formats/text_files.h"
#include "runtime/plan/files/plan_json.h"
#include "runtime/plan/notation.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/values/lines.h"

#include <map>
#include <set>

namespace wavegate::plan {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPlanFile = "plan.json";

/// The first class that uses a circuit, after which its files and ports are named.
struct User {
  const Stage *stage = nullptr;
  const SlotClass *slots = nullptr;
};

std::vector<User> firstUsers(const Plan &plan) {
  std::vector<User> users(plan.circuits.size());
  for (const Stage &stage : plan.stages)
    for (const SlotClass &slots : stage.classes)
      if (users[slots.circuit].stage == nullptr)
        users[slots.circuit] = {&stage, &slots};
  return users;
}

CircuitFiles filesOf(size_t number, const User &user) {
  constexpr size_t kLongestPart = 40;
  std::string stem = std::to_string(number);
  const auto append = [&](const std::string &name) {
    stem += '-';
    for (const char c : name.substr(0, kLongestPart))
      stem += values::isLetter(c) || values::isDigit(c) ? c : '_';
  };
  if (user.stage != nullptr) {
    append(user.stage->name);
    append(user.slots->name);
  }
  return {stem + ".circuit", stem + ".fmt"};
}

class PortList {
public:
  /// Evaluators look ports up by name, so a name that is taken gets a number.
  void add(std::string name, Party party, size_t width) {
    if (width == 0)
      return;
    if (const size_t use = ++uses_[name]; use > 1)
      name += fmt::format("#{}", use);
    ports_.push_back({std::move(name), party, static_cast<uint32_t>(width)});
  }

  void add(std::string name, Party party, std::span<const uint32_t> bits) {
    if (!bits.empty() && (bits[0] != 0 || formatBits(bits).find(',') != std::string::npos))
      name += fmt::format("{{{}}}", formatBits(bits));
    add(std::move(name), party, bits.size());
  }

  std::vector<formats::Port> take() && { return std::move(ports_); }

private:
  std::vector<formats::Port> ports_;
  std::map<std::string, size_t> uses_;
};

/// The format file needs an owner for every port; whatever is not Alice's input is listed as Bob's.
formats::Netlist netlistOf(const Plan &plan, const Circuit &circuit, const User &user) {
  PortList inputs;
  PortList outputs;
  if (user.stage == nullptr) {
    inputs.add("input", Party::Bob, circuit.inputCount);
    outputs.add("output", Party::Bob, circuit.outputs.size());
  } else {
    const std::vector<std::string> names = plan.variableNames(user.stage);
    for (const Access &read : user.slots->reads)
      inputs.add(describe(plan, read, names), plan.stores[read.store].knownBy.value_or(Party::Bob),
                 read.bits);
    for (const PublicInput &input : user.slots->publics)
      inputs.add(describe(input.value, names), Party::Bob, input.bits);
    for (const Access &write : user.slots->writes)
      outputs.add(describe(plan, write, names), Party::Bob, write.bits);
  }
  return {circuit, std::move(inputs).take(), std::move(outputs).take()};
}

void writePart(const fs::path &path, std::string_view text, size_t limit) {
  if (text.size() > limit)
    fail(Fault::Input, "the plan is too large to save: {} would pass the limit of {} MiB",
         path.filename().string(), limit >> 20);
  writeFile(path, text);
}

void writeParts(const Plan &plan, const fs::path &folder, std::string_view version,
                std::string_view figures) {
  const std::vector<User> users = firstUsers(plan);
  std::vector<CircuitFiles> files;
  for (size_t i = 0; i < plan.circuits.size(); ++i) {
    files.push_back(filesOf(i, users[i]));
    const formats::ShdlText text = formats::formatShdl(netlistOf(plan, plan.circuits[i], users[i]),
                                                       formats::Comments::FirstWire);
    writePart(folder / files[i].circuit, text.circuit, formats::kMaxCircuitFileBytes);
    writePart(folder / files[i].format, text.format, formats::kMaxCircuitFileBytes);
  }
  const std::string json = formatPlanJson(plan, files, figures, version);
  if (const auto excess = excessOf(json, kPlanJsonLimits))
    fail(Fault::Input, "the plan is too large to save: {}", *excess);
  writePart(folder / kPlanFile, json, kMaxPlanJsonBytes);
}

[[noreturn]] void refuseFolder(const fs::path &folder, std::string_view reason) {
  fail(Fault::Usage, "cannot save the plan as {}: {}; give another name", folder.string(), reason);
}

Circuit loadPart(const fs::path &folder, const CircuitFiles &files) {
  const formats::NamedText gates =
      formats::readText(folder / files.circuit, formats::kMaxCircuitFileBytes);
  return formats::parseShdl(gates,
                            formats::readText(folder / files.format, formats::kMaxCircuitFileBytes))
      .circuit;
}

/// A plan's circuits need no seal, since its index has their digests.
bool isAsListed(const fs::path &folder, const CircuitFiles &files,
                const formats::NamedText &index) try {
  return (!fs::exists(folder / files.circuit) && !fs::exists(folder / files.format)) ||
         index.text.find(circuitDigest(loadPart(folder, files))) != std::string::npos;
} catch (const Error &) {
  return false;
}

/// The files of the plan that is to be replaced. Fails if the folder holds anything else.
std::set<fs::path> replaceableFiles(const fs::path &folder) {
  if (!fs::is_directory(folder))
    refuseFolder(folder, "it exists and is not a folder");
  if (fs::equivalent(folder, "."))
    refuseFolder(folder, "it is the current folder");
  std::set<fs::path> own;
  formats::NamedText index;
  std::vector<CircuitFiles> circuits;
  if (fs::exists(folder / kPlanFile)) {
    own.insert(kPlanFile);
    try {
      index = formats::readText(folder / kPlanFile, kMaxPlanJsonBytes);
      circuits = listedFiles(index);
    } catch (const Error &) {
      refuseFolder(folder, "the plan.json there is damaged or not a plan's");
    }
  }
  for (const CircuitFiles &files : circuits)
    own.insert({files.circuit, files.format});
  for (const fs::directory_entry &entry : fs::directory_iterator(folder))
    if (!own.contains(entry.path().filename()) || !fs::is_regular_file(entry.symlink_status()))
      refuseFolder(folder, fmt::format("it holds {}, which is not part of a plan",
                                       quote(entry.path().filename().string())));
  for (const CircuitFiles &files : circuits)
    if (!isAsListed(folder, files, index))
      refuseFolder(folder, fmt::format("{} or {} there is not as Wavegate wrote it", files.circuit,
                                       files.format));
  return own;
}

} // namespace

void writePlan(const Plan &plan, const fs::path &folder, std::string_view version,
               FigureSource figures) try {
  verify(plan);
  fs::path target = fs::weakly_canonical(fs::absolute(folder));
  if (!target.has_filename())
    target = target.parent_path();
  const bool exists = fs::exists(fs::symlink_status(target));
  writeFolder(target, exists ? replaceableFiles(target) : std::set<fs::path>(),
              [&](const fs::path &fresh) { writeParts(plan, fresh, version, figures(plan)); });
} catch (const fs::filesystem_error &error) {
  const std::error_code code = error.code();
  const bool badPath = code == std::errc::no_such_file_or_directory ||
                       code == std::errc::not_a_directory || code == std::errc::permission_denied ||
                       code == std::errc::invalid_argument;
  fail(badPath ? Fault::Usage : Fault::Machine, "cannot write {}: {}", folder.string(),
       code.message());
}

bool holdsOnlyAPlan(const fs::path &folder) try {
  replaceableFiles(folder);
  return true;
} catch (const Error &) {
  return false;
}

bool isPlan(const fs::path &path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ||
         values::trim(formats::readStart(path).text).starts_with('{');
}

Plan loadPlan(const fs::path &path, std::string *version) {
  std::error_code ignored;
  const bool isFolder = fs::is_directory(path, ignored);
  const fs::path index = isFolder ? path / kPlanFile : path;
  if (isFolder && fs::status(index, ignored).type() == fs::file_type::not_found)
    fail(Fault::Input, "{} is not a plan: the folder has no {}", path.string(), kPlanFile);
  const auto load = [&](const CircuitFiles &files) { return loadPart(index.parent_path(), files); };
  Plan plan = parsePlanJson(formats::readText(index, kMaxPlanJsonBytes), load, version);
  try {
    verify(plan);
  } catch (const Error &error) {
    fail(error.fault(), "{}: {}", index.string(), error.what());
  }
  return plan;
}

} // namespace wavegate::plan
