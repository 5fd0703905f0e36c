// The grammar of the command line. docs/command-line.md is its manual.

#include "runtime/support/error.h"
#include "tools/wavegate/arguments.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/failure.h"
#include "tools/wavegate/flag_names.h"
#include "tools/wavegate/interruption.h"

#include <CLI/CLI.hpp>

namespace wavegate::command {
namespace {

void addSource(CLI::App &app, SourceArguments &source, bool isRequired = true) {
  app.add_option("SOURCE", source.path, "An SFDL program, a plan, or an SHDL or Bristol circuit")
      ->type_name("")
      ->required(isRequired);
  app.add_option("-D", source.defines, "Set a size, or override a constant")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--max", source.maxima, "Compile for every size from 0 to VALUE")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("-O", source.optimisation, "0 keeps recurrences as written; 1 is the default")
      ->type_name("LEVEL")
      ->check(CLI::Range(0, 1).description(""));
  app.add_flag("--fairplay", source.fairplay, "Accept what surprises, with Fairplay's meaning");
}

CLI::Option *addText(CLI::App &app, const std::string &flag, const char *type,
                     std::optional<std::string> &text, const std::string &description) {
  return app
      .add_option_function<std::string>(
          flag, [&text](const std::string &given) { text = given; }, description)
      ->type_name(type);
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
  app.add_option_function<std::string>(
         prefix + "input-format", setter(&values::InputOptions::format),
         "The form of " + owner +
             " file: json, jsonl, fasta, fastq, text, lines, csv, tsv or spaces")
      ->type_name("FORM");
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
  input.flag = flag;
  input.options.party = flag == "--input" ? "" : flag.substr(2);
  CLI::Option *file = addText(app, flag, "FILE", input.path,
                              owner + " input: JSON, FASTA, CSV or text; - for standard input");
  addText(app, recordFlag, "NAME", input.options.record,
          "Its FASTA record, by name or by number from 1")
      ->needs(file);
  return file;
}

std::array<CLI::Option *, 2> addBothInputs(CLI::App &app, plan::ByParty<InputArguments> &inputs) {
  CLI::Option *alice = addInput(app, inputs.alice, "--alice", "--alice-record", "Alice's");
  addReading(app, {&inputs.alice}, "--alice-", "Alice's");
  CLI::Option *bob = addInput(app, inputs.bob, "--bob", "--bob-record", "Bob's");
  addReading(app, {&inputs.bob}, "--bob-", "Bob's");
  return {alice, bob};
}

void addPadding(CLI::App &app, std::vector<InputArguments *> inputs) {
  app.add_option_function<std::string>(
         "--pad",
         [inputs = std::move(inputs)](const std::string &letter) {
           if (letter.size() != 1)
             fail(Fault::Usage, "--pad takes one letter, such as '$'");
           for (InputArguments *input : inputs)
             input->options.pad = letter[0];
         },
         "Fill text up to the length that -D gives, so that its own stays secret")
      ->type_name("LETTER");
}

void addJson(CLI::App &app, bool &json) { app.add_flag("--json", json, "Print one JSON object"); }

void addSchedule(CLI::App &app, SourceArguments &source) {
  app.add_option("--schedule", source.schedule, "Alice's: wavefront (the default) or cross-slice")
      ->type_name("ORDER");
  app.add_option("--tile", source.tile, "Slices in a tile of the cross-slice schedule")
      ->type_name("N")
      ->check(CLI::Range(1, 1 << 16).description(""));
}

CLI::Option *addEach(CLI::App &app, EachArguments &each) {
  CLI::Option *flag = app.add_flag("--each", each.isWanted,
                                   "Run on every FASTA record, or every line of JSON Lines");
  addText(app, "--format", "FORM", each.format, "Of the results: jsonl (the default) or tsv")
      ->needs(flag);
  return flag;
}

void addCompile(CLI::App &parent, CompileArguments &arguments) {
  CLI::App &app = *parent.add_subcommand("compile", "Compile to a plan, LLVM IR or one circuit");
  addSource(app, arguments.source);
  addText(app, "-o,--output", "OUT", arguments.output,
          "Where to write; by default NAME.plan for a plan, and standard output for text");
  app.add_option("--emit", arguments.emit, "plan (the default), llvm, shdl or bristol")
      ->type_name("FORM");
  app.add_flag("--reveal-outputs", arguments.revealsOutputs,
               "Accept that a Bristol circuit gives every output to both parties");
  addText(app, "--dump-after", "PASS", arguments.dumpedPass,
          "Print the program as it stands after one pass of the compiler")
      ->excludes("--emit", "--output");
  app.callback([&] { compile(arguments); });
}

void addInspect(CLI::App &parent, InspectArguments &arguments) {
  CLI::App &app = *parent.add_subcommand("inspect", "Show who learns what, and what a run costs");
  addSource(app, arguments.source);
  addSchedule(app, arguments.source);
  addJson(app, arguments.json);
  addText(app, "--html", "FILE", arguments.html, "Also draw the plan, in one page for a browser");
  app.callback([&] { inspect(arguments); });
}

void addSimulate(CLI::App &parent, SimulateArguments &arguments) {
  CLI::App &app = *parent.add_subcommand("simulate", "Run in the clear, with both inputs");
  addSource(app, arguments.source);
  addBothInputs(app, arguments.inputs);
  addReading(app, {&arguments.inputs.alice, &arguments.inputs.bob}, "--", "each");
  addPadding(app, {&arguments.inputs.alice, &arguments.inputs.bob});
  addSchedule(app, arguments.source);
  app.add_option("--grid", arguments.grids, "Also print every value of a small grid")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->excludes(addEach(app, arguments.each));
  addJson(app, arguments.json);
  app.callback([&] {
    requireOneStandardInput(
        {arguments.source.path, arguments.inputs.alice.path, arguments.inputs.bob.path});
    (arguments.each.isWanted ? simulateEach : simulate)(arguments);
  });
}

template <typename Arguments>
void addTuning(CLI::App &app, Arguments &arguments, const std::string &devices) {
  app.add_option("--device", arguments.device, devices)->type_name("DEVICE");
  app.add_option("--threads", arguments.threads, "Threads of the CPU back end, for each party")
      ->type_name("N")
      ->check(CLI::Range(1, 1024).description(""));
  app.add_option("--streams", arguments.streams, "TLS connections that carry the tables")
      ->type_name("N")
      ->check(CLI::Range(1, 32).description(""));
}

void checkPreparing(const RunArguments &arguments) {
  if (arguments.source.path.empty() && !arguments.prepared)
    fail(Fault::Usage, "SOURCE is required; see 'wavegate run --help'");
  if (arguments.prepare &&
      (arguments.input.path || arguments.inputs.alice.path || arguments.inputs.bob.path))
    fail(Fault::Usage, "--prepare reads no input; give each size with -D NAME=VALUE");
  if (arguments.prepare == "" || arguments.prepared == "")
    fail(Fault::Usage, "the folder of a preparation needs a name");
}

void addRun(CLI::App &parent, RunArguments &arguments) {
  CLI::App &app = *parent.add_subcommand("run", "Run privately, as one party or as both");
  addSource(app, arguments.source, false);
  addJson(app, arguments.json);
  addTuning(app, arguments, "auto (the default), cuda or cpu; with --local, also ALICE,BOB");
  app.add_option("--timeout", arguments.timeout,
                 "How long the peer may be absent or silent; 60 by default")
      ->type_name("SECONDS");
  addSchedule(app, arguments.source);

  app.option_defaults()->group("On many records");
  CLI::Option *each = addEach(app, arguments.each);
  CLI::Option *output = addText(app, "-o,--output", "FILE", arguments.each.output,
                                "Where the results go, so that the batch can be resumed");
  app.add_flag("--resume", arguments.each.resumes,
               "Go on with the batch in that file, if it exists")
      ->needs(output->needs(each));

  app.option_defaults()->group("In two parts");
  CLI::Option *prepare = addText(app, "--prepare", "DIR", arguments.prepare,
                                 "Move the tables now, before the inputs exist");
  addText(app, "--prepared", "DIR", arguments.prepared, "Finish that run, once; SOURCE is optional")
      ->excludes(prepare->excludes(each))
      ->excludes(each);

  app.option_defaults()->group("Both parties on this machine");
  CLI::Option *local = app.add_flag("--local", arguments.local, "Two processes, over loopback");
  for (CLI::Option *input : addBothInputs(app, arguments.inputs))
    input->needs(local);

  app.option_defaults()->group("One party");
  CLI::Option *role = app.add_option("--as", arguments.role, "alice or bob")->type_name("ROLE");
  addInput(app, arguments.input, "--input", "--record", "This party's")->needs(role);
  CLI::Option *key = app.add_option("--key", arguments.key, "This party's key, from keygen");
  CLI::Option *peer = app.add_option("--peer", arguments.peer, "What the peer's keygen printed");
  key->type_name("FILE")->needs(role);
  peer->type_name("FINGERPRINT")->needs(role);
  app.add_option("--peer-records", arguments.peerRecords,
                 "With --each, the most records that the peer may bring; 1 by default")
      ->type_name("MAX")
      ->check(CLI::Range(uint32_t{1}, UINT32_MAX).description(""))
      ->needs(role);
  addText(app, "--listen", "HOST:PORT", arguments.listen, "Wait for the peer here")->needs(role);
  addText(app, "--connect", "HOST:PORT", arguments.connect, "Reach the peer there")->needs(role);

  app.option_defaults()->group("Reading inputs");
  const std::vector inputs{&arguments.input, &arguments.inputs.alice, &arguments.inputs.bob};
  addReading(app, inputs, "--", "each");
  addPadding(app, inputs);

  app.callback([&arguments, role, key, peer] {
    checkPreparing(arguments);
    if (arguments.local == !role->empty())
      fail(Fault::Usage, "run needs exactly one of --local and --as alice|bob");
    requireOneStandardInput({arguments.source.path, arguments.input.path,
                             arguments.inputs.alice.path, arguments.inputs.bob.path});
    if (arguments.local)
      return (arguments.each.isWanted ? runEachLocal : runLocal)(arguments);
    if (key->empty())
      fail(Fault::Usage, "--as needs --key FILE; 'wavegate keygen -o FILE' makes a key");
    if (peer->empty())
      fail(Fault::Usage,
           "--as needs --peer FINGERPRINT, which the peer's 'wavegate keygen' prints");
    (arguments.each.isWanted ? runEachAs : runAs)(arguments);
  });
}

void addBench(CLI::App &parent, BenchArguments &arguments) {
  CLI::App &app = *parent.add_subcommand(
      "bench", "Measure garbling, evaluating, oblivious transfer and the link; or SOURCE's gates");
  addSource(app, arguments.source, false);
  addJson(app, arguments.json);
  addTuning(app, arguments, "auto (the default) for each back end that is usable, cuda or cpu");
  addText(app, "--instruction-set", "NAME", arguments.instructionSet,
          "Of the CPU back end, such as aes-ni; by default the fastest");
  addSchedule(app, arguments.source);
  app.callback([&] { runBench(arguments); });
}

void addKeygen(CLI::App &parent, std::string &path) {
  CLI::App &app = *parent.add_subcommand("keygen", "Make a key, and print its fingerprint");
  app.add_option("-o,--output", path, "The new key's file")->type_name("FILE")->required();
  app.callback([&] { keygen(path); });
}

void parseAndRun(int argc, char **argv) {
  CLI::App app("Private two-party computation with garbled circuits", "wavegate");
  bool wantsVersion = false;
  CompileArguments compileArguments;
  InspectArguments inspectArguments;
  SimulateArguments simulateArguments;
  RunArguments runArguments;
  BenchArguments benchArguments;
  std::string keyPath;
  app.add_flag("--version", wantsVersion, "Print the version, and the back ends that are usable");
  app.require_subcommand(0, 1);
  addCompile(app, compileArguments);
  addInspect(app, inspectArguments);
  addSimulate(app, simulateArguments);
  addRun(app, runArguments);
  addBench(app, benchArguments);
  addKeygen(app, keyPath);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp &) {
    return printResult(app.help());
  } catch (const CLI::ParseError &error) {
    const auto chosen = app.get_subcommands();
    fail(Fault::Usage, "{}; see 'wavegate {}--help'", error.what(),
         chosen.empty() ? "" : chosen.front()->get_name() + " ");
  }
  if (wantsVersion)
    printVersion();
  else if (app.get_subcommands().empty())
    fail(Fault::Usage, "give one of compile, inspect, simulate, run, bench and keygen; see "
                       "'wavegate --help'");
}

} // namespace
} // namespace wavegate::command

int main(int argc, char **argv) {
  using namespace wavegate::command;
  wavegate::spellOptionsBy(spellAsFlag);
  try {
    reserveStandardStreams();
    handleSignals();
    parseAndRun(argc, argv);
    return 0;
  } catch (...) {
    // Not exit(): a compiler whose peer has left may still be running.
    std::_Exit(report(currentFailure()));
  }
}
