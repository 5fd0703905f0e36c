#include "test/unit/compiler/random/generator.h"
#include "test/unit/compiler/random/random_program.h"

#include <array>

namespace wavegate::test {
namespace {

class ChainWriter {
public:
  explicit ChainWriter(uint32_t seed) : random_(seed) {}

  std::string run() {
    std::string body;
    for (uint32_t step = 0, steps = 2 + random_.below(6); step < steps; ++step)
      body += random_.below(3) == 0 ? scalarStep(step) : gridStep(step);
    const std::string last = arrays_[kJoint].back();
    body += "    output.alice = " + scalar(kJoint) + ";\n";
    body += "    for (i = 0 to N - 1) output.bob[i] = " + at(last, "i") + ";\n";
    return fmt::format(R"(program Chain {{
  const N = {};
  type Input = struct {{UInt<12>[N] alice, UInt<12>[N] bob}};
  type Output = struct {{Int<40> alice, UInt<16>[N] bob}};
  function Output output(Input input) {{
    var Int<32> i;
{}  }}
}}
)",
                       random_.pick({"12", "40", "40", "256"}), body);
  }

private:
  enum Owner : uint32_t { kAlice, kBob, kPublic, kJoint, kOwners };

  Owner anyOwner() {
    return std::array{kAlice, kAlice, kBob, kBob, kPublic, kJoint}[random_.below(6)];
  }

  /// Mostly the owner's own, and of those the latest.
  std::string pick(const std::array<Strings, kOwners> &values, Owner owner) {
    const Strings &choices = values[random_.below(6) == 0 ? kPublic : owner];
    return random_.below(2) == 0 ? choices.back() : random_.pick(choices);
  }

  static void note(std::array<Strings, kOwners> &values, Owner owner, const std::string &value) {
    values[owner].push_back(value);
    if (owner != kJoint)
      values[kJoint].push_back(value);
  }

  static std::string at(std::string array, const std::string &index) {
    return array.replace(array.find('@'), 1, index);
  }

  std::string element(Owner owner, const Strings &indices) {
    const std::string array = pick(arrays_, owner);
    return at(array, random_.pick(indices));
  }

  std::string scalar(Owner owner) {
    if (random_.below(2) == 0)
      return pick(scalars_, owner);
    const std::string array = pick(arrays_, owner);
    if (!array.starts_with("g") || random_.below(3) == 0)
      return at(array, random_.pick({"0", "5", "N - 1"}));
    return random_.pick({"sum(", "max("}) + at(array, "*") + ")";
  }

  std::string gridStep(uint32_t step) {
    const std::array owners = {anyOwner(), anyOwner()};
    std::string code;
    for (size_t wire = 0; wire < owners.size(); ++wire) {
      const auto operand = [&] {
        return random_.below(5) == 0
                   ? pick(scalars_, owners[wire])
                   : element(owners[wire], {"x", "x", "x", "N - 1 - x", "x ^ 1", "3"});
      };
      random_.readable = {operand(), operand(), operand()};
      if (random_.below(3) == 0)
        random_.readable.push_back(fmt::format("(x == 0 ? 1 : g{}[x - 1].w{})", step,
                                               owners[wire] == kJoint ? random_.below(2) : wire));
      const std::string value = random_.below(3) == 0 ? random_.readable[0] : expression();
      code += fmt::format("w{} = {} & {}; ", wire, value, random_.pick({"4095", "4095", "7"}));
    }
    for (size_t wire = 0; wire < owners.size(); ++wire)
      note(arrays_, owners[wire], fmt::format("g{}[@].w{}", step, wire));
    return fmt::format("    grid g{}[x = 0 to N - 1] {{ wire UInt<12> w0, w1; slot {{ {}}} }}\n",
                       step, code);
  }

  std::string expression() {
    std::string pattern = random_.pick({"(# + #)", "(# - # + #)", "max(#, #)", "(# ^ #)",
                                        "(# * # + #)", "(# < # ? # : 9)", "(# & # | #)"});
    for (size_t place = 0; (place = pattern.find('#')) != std::string::npos;)
      pattern.replace(place, 1, random_.pick(random_.readable));
    return pattern;
  }

  /// A value of one owner, or an accumulator that takes terms of several.
  std::string scalarStep(uint32_t step) {
    const std::string name = fmt::format("s{}", step);
    Owner owner = anyOwner();
    random_.readable = {scalar(owner), scalar(owner), scalar(owner)};
    const std::string type = random_.pick({"UInt<12>", "Int<9>", "Int<24>"});
    std::string code = fmt::format("    var {} {} = {};\n", type, name, expression());
    if (random_.below(2) == 0) {
      const std::string update =
          random_.pick({"{0} = {0} + {1} - {2};", "{0} = ({1} + {0} + {2} * 3) & 255;",
                        "{0} = max({0}, {1}, {2});", "{0} = {0} | {1} | {2};",
                        "if ({1} < {0}) {0} = {1}; if ({2} < {0}) {0} = {2};",
                        "if ({1} > 99) {0} = {0} + 1; {0} = {2} - {0};"});
      const std::string first = element(kAlice, {"i"});
      const std::string second = element(anyOwner(), {"i"});
      code += "    for (i = 0 to 4) { " + fmt::format(fmt::runtime(update), name, first, second) +
              " }\n";
      owner = kJoint;
    }
    note(scalars_, owner, name);
    return code;
  }

  Generator random_;
  // An @ stands for the index.
  std::array<Strings, kOwners> arrays_ = {
      {{"input.alice[@]"}, {"input.bob[@]"}, {"((@) + 2)"}, {"input.alice[@]", "input.bob[@]"}}};
  std::array<Strings, kOwners> scalars_ = {
      {{"input.alice[1]"}, {"input.bob[2]"}, {"77"}, {"input.alice[0]", "input.bob[0]"}}};
};

} // namespace

std::string randomChain(uint32_t seed) { return ChainWriter(seed).run(); }

} // namespace wavegate::test
