// The grammar of those options. docs/command-line.md is its manual.
#include "tools/wavegate/options.h"

#include "runtime/session/protocols.h"
#include "runtime/storage/record.h"

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include <charconv>

namespace wavegate::command {
namespace {

std::optional<int64_t> parseInteger(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x") && !text.starts_with("0x-");
  const char *last = text.data() + text.size();
  int64_t value = 0;
  const auto [end, error] =
      std::from_chars(text.data() + (hexadecimal ? 2 : 0), last, value, hexadecimal ? 16 : 10);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

bool isFraction(std::string_view text) {
  return text.find_first_not_of("0123456789.eE+-") == std::string_view::npos &&
         text.find_first_of(".eE") != std::string_view::npos;
}

/// Without `fractions`, it takes only integers.
void addAssignments(CLI::App &app, const char *flag, plan::SizeValues &values,
                    std::map<std::string, std::string> *fractions, const std::string &description) {
  const auto assign = [flag, &values, fractions](const std::vector<std::string> &assignments) {
    for (const std::string &text : assignments) {
      const size_t equals = text.find('=');
      if (equals == 0 || equals == std::string::npos)
        fail(Fault::Usage, "{} takes NAME=VALUE, not '{}'", flag, text);
      const std::optional<int64_t> value = parseInteger(text.substr(equals + 1));
      if (const std::string name = text.substr(0, equals);
          fractions != nullptr && (fractions->contains(name) || (!value && values.contains(name))))
        fail(Fault::Usage, "{} gives {} twice", flag, name);
      if (!value && fractions != nullptr && isFraction(text.substr(equals + 1))) {
        fractions->emplace(text.substr(0, equals), text.substr(equals + 1));
        continue;
      }
      if (!value)
        fail(Fault::Usage, "{} {}: the value must be an integer that fits 64 bits", flag, text);
      const auto &[name, first] = *values.emplace(text.substr(0, equals), *value).first;
      if (first != *value)
        fail(Fault::Usage, "{} gives {} twice, as {} and as {}", flag, name, first, *value);
    }
  };
  app.add_option_function<std::vector<std::string>>(flag, assign, description)
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

template <typename Count>
CLI::Option *addCount(CLI::App &app, const std::string &flag, const char *type, Count &count,
                      uint32_t most, const std::string &description) {
  return takingCount(app.add_option(flag, count, description), type, 1, most);
}

/// The options that settle how a file is read. One that is set already stays, so that a party's
/// own, which is added first, comes before that for all files.
void addReading(CLI::App &app, const std::vector<InputArguments *> &inputs,
                const std::string &prefix, const std::string &owner) {
  const auto setter = [inputs]<typename T>(std::optional<T> values::InputOptions::*option) {
    return [inputs, option](const T &value) {
      for (InputArguments *input : inputs)
        input->options.*option = (input->options.*option).value_or(value);
    };
  };
  const auto setHeader = setter(&values::InputOptions::header);
  app.add_option_function<std::string>(prefix + "input-format",
                                       setter(&values::InputOptions::format),
                                       "The form of " + owner + " file")
      ->type_name(fmt::format("{}", fmt::join(values::formatNames(), "|")));
  CLI::Option *header = app.add_flag_callback(
      prefix + "header", [setHeader] { setHeader(true); },
      "The first row of " + owner + " table names its columns");
  app.add_flag_callback(
         prefix + "no-header", [setHeader] { setHeader(false); },
         "The first row of " + owner + " table holds values")
      ->excludes(header);
}

CLI::Option *addInput(CLI::App &app, InputArguments &input, const std::string &flag,
                      const std::string &recordFlag, const std::string &owner) {
  CLI::Option *file =
      addText(app, flag, "FILE", input.path, owner + " input file; - for standard input");
  addText(app, recordFlag, "NAME", input.options.record,
          "Its FASTA record or VCF sample, by name or by number from 1")
      ->needs(file);
  return file;
}

void addBothInputs(CLI::App &app, RunArguments &arguments, CLI::Option *needed) {
  for (const plan::Party party : plan::kParties) {
    InputArguments &input = arguments.inputs[party];
    const std::string flag = "--" + (input.options.party = plan::keyOf(party));
    const std::string owner = fmt::format("{}'s", plan::nameOf(party));
    if (CLI::Option *file = addInput(app, input, flag, flag + "-record", owner); needed != nullptr)
      file->needs(needed);
    addReading(app, {&input}, flag + "-", owner);
  }
}

void addReadingOfAll(CLI::App &app, RunArguments &arguments) {
  const std::vector inputs{&arguments.input, &arguments.inputs.alice, &arguments.inputs.bob};
  app.option_defaults()->group("Reading inputs");
  addReading(app, inputs, "--", "each");
  const auto pad = [inputs](const std::string &letter) {
    if (letter.size() != 1)
      fail(Fault::Usage, "--pad takes one letter, such as '$'");
    for (InputArguments *input : inputs)
      input->options.pad = letter[0];
  };
  app.add_option_function<std::string>(
         "--pad", pad, "Fill text up to the length that -D gives, so that its own stays secret")
      ->type_name("LETTER");
}

/// Returns --each, which wavegate-mpi implies.
CLI::Option *addBatch(CLI::App &app, RunArguments &arguments, RunCommand command) {
  app.option_defaults()->group("On many records");
  CLI::Option *each = app.add_flag("--each", arguments.each,
                                   "Run on every FASTA record, or every line of JSON Lines");
  const auto ofBatches = [&](CLI::Option *added) {
    return command == RunCommand::Rank ? added : added->needs(each);
  };
  ofBatches(addText(app, "--format", "jsonl|tsv", arguments.format, "Of the results"));
  if (command != RunCommand::Simulate)
    app.add_flag("--resume", arguments.resumes, "Go on with the batch in that file, if it exists")
        ->needs(ofBatches(addText(app, "-o,--output", "FILE", arguments.output,
                                  "Where the results go, so that the batch can be resumed")));
  if (command != RunCommand::Simulate)
    ofBatches(addCount(app, "--tests", "R", arguments.tests, UINT32_MAX,
                       "With --security active: test R times, for earlier results; 1 by default"));
  return each;
}

void addPreparing(CLI::App &app, RunArguments &arguments, CLI::Option *each) {
  app.option_defaults()->group("In two parts");
  CLI::Option *prepare = addText(app, "--prepare", "DIR", arguments.prepare,
                                 "Move the tables now, before the inputs exist");
  addCount(app, "--pairs", "K", arguments.pairs, storage::kMaxPreparedPairs,
           "How many comparisons to prepare")
      ->needs(prepare, each);
  addText(app, "--prepared", "DIR", arguments.prepared, "Finish that run, once; SOURCE is optional")
      ->excludes(prepare);
}

void addTimeout(CLI::App &app, RunArguments &arguments) {
  app.add_option("--timeout", arguments.timeout,
                 "How long the peer may be absent or silent; 60 by default")
      ->type_name("SECONDS");
}

void addSecurity(CLI::App &app, SourceArguments &source, const std::string &description) {
  app.add_option_function<std::string>(
         "--security", [&source](const std::string &name) { source.setSecurity(name); },
         description)
      ->type_name(fmt::format("{}", fmt::join(session::kSecurityNames, "|")));
}

void addColumns(CLI::App &app, const std::string &flag, std::vector<std::string> &columns,
                const std::string &owner) {
  app.add_option(flag, columns, "A column of the key in " + owner + " table; repeat it for several")
      ->type_name("NAME")
      ->allow_extra_args(false);
}

void addOneParty(CLI::App &app, RunArguments &arguments, RunCommand command) {
  app.option_defaults()->group("One party");
  CLI::Option *role = addText(app, "--as", "alice|bob", arguments.role, "This party")
                          ->required(command == RunCommand::Rank);
  addInput(app, arguments.input, "--input", "--record", "This party's")->needs(role);
  app.add_option("--key", arguments.key, "This party's key, from keygen")
      ->type_name("FILE")
      ->needs(role);
  app.add_option("--peer", arguments.peer, "What the peer's keygen printed")
      ->type_name("FINGERPRINT")
      ->needs(role);
  app.add_option("--credential", arguments.credential,
                 "This party's, from an authority; in place of --key, or beside it")
      ->type_name("FILE")
      ->needs(role);
  app.add_option("--peer-role", arguments.peerRole, "The role that the peer's credential must have")
      ->type_name("ROLE")
      ->needs(role);
  app.add_option("--revoked", arguments.revoked, "The authority's newest list of revoked members")
      ->type_name("FILE")
      ->needs(role);
  // An empty value, as from a variable that is not set, must not turn a check off.
  for (const char *flag : {"--key", "--peer", "--credential", "--peer-role", "--revoked"})
    app.get_option(flag)->check([](const std::string &value) {
      return std::string(value.empty() ? "the value is empty" : "");
    });
  if (command != RunCommand::Intersect) {
    addCount(app, "--peer-records", "MAX", arguments.peerRecords, UINT32_MAX,
             "The most records or sequences that the peer may get results for; 1 by default")
        ->needs(role);
    takingCount(app.add_option(
                    "--failed-tests", arguments.failedTests,
                    "With --security active: go on after this many with this peer; 0 by default"),
                "MAX", 0, UINT32_MAX)
        ->needs(role);
  }
  for (CLI::Option *way :
       {app.add_option("--listen", arguments.listen, "Wait for the peer here"),
        app.add_option("--connect", arguments.connect, "Reach the peer there")}) {
    way->type_name("HOST:PORT")->allow_extra_args(false)->needs(role);
    if (command != RunCommand::Rank)
      way->expected(1);
  }
}

} // namespace

CLI::Option *takingCount(CLI::Option *option, const char *type, uint32_t least, uint32_t most) {
  // CLI11 would read 010 as octal.
  const auto inDecimal = [](const std::string &text) {
    const std::optional<int64_t> value = parseInteger(text);
    return value ? std::to_string(*value) : text;
  };
  return option->type_name(type)->transform(inDecimal)->check(
      CLI::Range(least, most).description(""));
}

CLI::Option *addText(CLI::App &app, const std::string &flag, const std::string &type,
                     std::optional<std::string> &text, const std::string &description) {
  return app
      .add_option_function<std::string>(
          flag, [&text](const std::string &given) { text = given; }, description)
      ->type_name(type);
}

void addSource(CLI::App &app, SourceArguments &source, bool isRequired) {
  app.add_option("SOURCE", source.path,
                 "A name that list shows, an SFDL program, a plan, or an SHDL or Bristol circuit")
      ->type_name("")
      ->required(isRequired);
  addAssignments(app, "-D", source.options.defines, &source.options.fractions,
                 "Set a size, or override a constant");
  addAssignments(app, "--max", source.options.maxima, nullptr,
                 "Compile for every size from 0 to VALUE");
  app.add_option_function<int>(
         "-O", [&source](int level) { source.options.optimises = level != 0; },
         "0 keeps recurrences as written; 1 is the default")
      ->type_name("0|1")
      ->check(CLI::Range(0, 1).description(""));
  app.add_flag("--fairplay", source.options.fairplay,
               "Accept what surprises, with Fairplay's meaning");
}

void addSchedule(CLI::App &app, SourceArguments &source) {
  app.add_option("--schedule", source.schedule, "The garbler's order; wavefront by default")
      ->type_name("wavefront|cross-slice");
  addCount(app, "--tile", "N", source.tile, 1 << 16,
           "Slices in a tile of the cross-slice schedule");
}

void addGarbler(CLI::App &app, SourceArguments &source) {
  addText(app, "--garbler", "alice|bob", source.garbler,
          "The only party that garbles; it makes the default protocol garbled");
}

void addJson(CLI::App &app, bool &json) { app.add_flag("--json", json, "Print one JSON object"); }

void addChoice(CLI::App &app, RunArguments &arguments, const std::string &aboutLink) {
  addSecurity(app, arguments.source, "With active, a peer that cheats learns at most one bit more");
  app.add_option("--protocol", arguments.protocol, "How the gates run; by default, the fastest way")
      ->type_name(fmt::format("{}", fmt::join(session::protocolNames(), "|")));
  addText(app, "--link", "RATE,TIME", arguments.link, aboutLink);
}

void addPairs(CLI::App &app, RunArguments &arguments) {
  addCount(app, "--pairs", "K", arguments.pairs, storage::kMaxPreparedPairs,
           "Choose for a batch of this many pairs at these sizes");
}

void addTuning(CLI::App &app, RunArguments &arguments, const std::string &aboutDevices) {
  app.add_option("--device", arguments.device, aboutDevices)
      ->type_name(fmt::format("{}", fmt::join(session::deviceNames(), "|")));
  addCount(app, "--threads", "N", arguments.threads, 1024,
           "Threads of the CPU back end, for each party");
  addCount(app, "--streams", "N", arguments.streams, 32, "TLS connections that carry the data");
}

void addRunOptions(CLI::App &app, RunArguments &arguments, RunCommand command) {
  addSource(app, arguments.source, command != RunCommand::Run);
  addJson(app, arguments.json);
  if (command != RunCommand::Rank)
    addSchedule(app, arguments.source);
  if (command == RunCommand::Simulate) {
    addBothInputs(app, arguments, nullptr);
    CLI::Option *grid =
        app.add_option("--grid", arguments.grids, "Also print every value of a small grid");
    grid->type_name("NAME")->allow_extra_args(false)->excludes(addBatch(app, arguments, command));
    return addReadingOfAll(app, arguments);
  }
  addChoice(app, arguments,
            "Its rate and round trip, as 1Gb/s,10ms or from-alice=1Gb/s,from-bob=50Mb/s,10ms; "
            "by default probed if need be");
  addTuning(app, arguments, "Where the gates run; with --local, also ALICE,BOB");
  addGarbler(app, arguments.source);
  addTimeout(app, arguments);
  CLI::Option *each = addBatch(app, arguments, command);
  if (command == RunCommand::Run) {
    addPreparing(app, arguments, each);
    app.option_defaults()->group("Both parties on this machine");
    addBothInputs(app, arguments,
                  app.add_flag("--local", arguments.local, "Two processes, over loopback"));
  }
  addOneParty(app, arguments, command);
  addReadingOfAll(app, arguments);
}

void addIntersectOptions(CLI::App &app, RunArguments &arguments) {
  SetArguments &given = arguments.sets;
  app.add_option("--reveal", given.reveal,
                 "What the result is; by default, the number of shared items")
      ->type_name(fmt::format("{}", fmt::join(sets::kRevealNames, "|")));
  addText(app, "--to", "alice|bob", given.to, "The only party that gets it");
  addCount(app, "--pad-to", "N", given.padTo, values::kMaxItems,
           "Pass for a set of this size, so that the true one stays secret");
  addCount(app, "--peer-items", "MAX", given.peerItems, UINT32_MAX,
           "The most items that the peer may have; by default 1000, or four times this side's");
  addJson(app, arguments.json);
  addSecurity(app, arguments.source, "Only semi-honest, which is the default");
  addText(app, "--link", "RATE,TIME", arguments.link,
          "Its rate and round trip, as 1Gb/s,10ms, for the choice of a device");
  addTuning(app, arguments, "Where the points are multiplied; with --local, also ALICE,BOB");
  addTimeout(app, arguments);
  app.option_defaults()->group("Both parties on this machine");
  addBothInputs(app, arguments, app.add_flag("--local", arguments.local, "Over loopback"));
  addColumns(app, "--alice-column", arguments.inputs.alice.columns, "Alice's");
  addColumns(app, "--bob-column", arguments.inputs.bob.columns, "Bob's");
  addOneParty(app, arguments, RunCommand::Intersect);
  app.option_defaults()->group("Reading inputs");
  addReading(app, {&arguments.input, &arguments.inputs.alice, &arguments.inputs.bob}, "--", "each");
  addColumns(app, "--column", given.columns, "each");
  CLI::Option *kmers = addCount(app, "--kmers", "K", given.rules.kmers, values::kMaxKmerLetters,
                                "The items are all stretches of K letters in FASTA or FASTQ");
  app.add_flag("--canonical", given.rules.isCanonical,
               "A k-mer and its reverse complement are one item")
      ->needs(kmers);
  app.add_flag("--ignore-case", given.rules.ignoresCase, "A to Z are a to z");
}

std::optional<std::string> parse(CLI::App &app, std::vector<std::string> words) {
  try {
    std::ranges::reverse(words); // As CLI11 takes them.
    app.parse(words);
    return std::nullopt;
  } catch (const CLI::CallForHelp &) {
    return app.help();
  } catch (const CLI::ParseError &error) {
    const auto chosen = app.get_subcommands();
    fail(Fault::Usage, "{}; see '{} {}--help'", error.what(), app.get_name(),
         chosen.empty() ? "" : chosen.front()->get_name() + " ");
  }
}

std::optional<std::string> parseForRank(std::vector<std::string> words, RunArguments &arguments) {
  CLI::App app("Runs one party of 'wavegate run --each' on each rank that mpirun starts",
               "wavegate-mpi");
  app.footer("Rank r takes the port PORT + r. Several addresses take the ranks in equal blocks.");
  addRunOptions(app, arguments, RunCommand::Rank);
  if (std::optional<std::string> help = parse(app, std::move(words)))
    return help;
  arguments.each = true;
  if (arguments.source.path == "-" || arguments.input.path == "-")
    fail(Fault::Usage, "only rank 0 has standard input; give a file that every rank can read");
  std::ignore = arguments.request();
  std::ignore = arguments.route();
  return std::nullopt;
}

} // namespace wavegate::command
