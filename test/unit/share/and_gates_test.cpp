#include "runtime/share/and_gates.h"
#include "test/unit/share/known_answers.h"

#include <gmock/gmock.h>

#include <random>

namespace wavegate::share {
namespace {

using plan::ByParty;
using plan::Party;
using Lanes = std::vector<Word>;

/// Both parties' gates, on products from a dealer.
struct DealtGates {
  /// Runs one party on a thread of its own.
  void together(const std::function<void(Party, AndGates &)> &play) {
    const auto start = [&](Party party, test::End &end) {
      return test::launch(end, [&, party] {
        const auto take = [&](std::span<ot::Products> wanted) {
          for (ot::Products &each : wanted)
            each = products[party].at(taken[party]++);
        };
        AndGates gates(party, party == sender, take, [&](auto sent, auto received) {
          end.send(sent);
          end.receive(received);
        });
        play(party, gates);
      });
    };
    auto alice = start(Party::Alice, link.garbler);
    start(Party::Bob, link.evaluator).get();
    alice.get();
  }

  void deal(size_t words, std::mt19937_64 &random) {
    for (size_t i = 0; i < words; ++i) {
      const ot::Products first{random(), random()};
      const Word factors = random();
      products.alice.push_back(first);
      products.bob.push_back({factors, (first.factors & factors) ^ first.masks});
    }
  }

  Party sender = Party::Alice;
  ByParty<std::vector<ot::Products>> products;
  ByParty<size_t> taken;
  test::MemoryLink link;
};

bool bitIn(std::span<const std::byte> bytes, size_t place) {
  return (static_cast<int>(bytes[place / 8]) >> place % 8 & 1) != 0;
}

TEST(AndGates, GiveTheKnownAnswers) {
  const nlohmann::json vectors = test::gateVectors();
  if (vectors.is_null())
    GTEST_SKIP() << "WAVEGATE_TEST_DATA is not set";
  const auto wordOf = [&](const char *name, size_t index) -> Word {
    return __builtin_bswap32(std::stoul(vectors[name][index].get<std::string>(), nullptr, 16));
  };
  const auto first = test::firstToyCots();
  for (const auto &[kind, name] : {std::pair{AndKind::Shared, "and"},
                                   {AndKind::AliceKnows, "xA_and_y"},
                                   {AndKind::BobKnows, "xB_and_y"}}) {
    DealtGates both;
    // Triples are taken 64 at a time.
    both.products.alice.assign(2, first[0].products);
    both.products.bob.assign(2, first[1].products);
    both.together([&](Party party, AndGates &gates) {
      const size_t index = party == Party::Bob;
      const Word x = wordOf("x", index);
      const Word y = wordOf("y", index);
      Word z = 0;
      gates.push(kind, {&x, 0}, {&y, 0}, 32);
      gates.compute();
      gates.pop(kind, &z, 32);
      EXPECT_EQ(z & UINT32_MAX, wordOf(name, index)) << name << ", " << plan::nameOf(party);
    });
    if (kind != AndKind::Shared)
      continue;
    const std::array sent = {wordOf("and_sent", 0), wordOf("and_sent", 1), wordOf("and_sent", 2),
                             wordOf("and_sent", 3)};
    EXPECT_TRUE(
        std::ranges::equal(both.link.garbler.sent.at(0), as_bytes(std::span(sent).first(2))));
    EXPECT_TRUE(
        std::ranges::equal(both.link.evaluator.sent.at(0), as_bytes(std::span(sent).last(2))));
  }
}

TEST(AndGates, MultiplyRunsOfAnyLength) {
  struct Gate {
    AndKind kind;
    size_t lanes;
    ByParty<Lanes> x, y, z;
  };
  std::mt19937_64 random(1);
  for (const Party sender : plan::kParties) {
    std::vector<std::vector<Gate>> rounds(40);
    AndCounts counts;
    for (std::vector<Gate> &round : rounds) {
      for (size_t left = random() % 5; left > 0; --left) {
        Gate &gate = round.emplace_back(static_cast<AndKind>(random() % 3), 1 + random() % 200);
        (gate.kind == AndKind::Shared ? counts.triples : counts.products) += gate.lanes;
        for (Lanes *lanes :
             {&gate.x.alice, &gate.x.bob, &gate.y.alice, &gate.y.bob, &gate.z.alice, &gate.z.bob})
          *lanes = {random(), random(), random(), random()};
        if (gate.kind != AndKind::Shared)
          (gate.kind == AndKind::AliceKnows ? gate.x.bob : gate.x.alice) = Lanes(4);
      }
    }
    DealtGates both{sender};
    both.deal(counts.supplyWords(), random);
    both.together([&](Party party, AndGates &gates) {
      for (std::vector<Gate> &round : rounds) {
        for (const Gate &gate : round)
          gates.push(gate.kind, {gate.x[party].data(), 0},
                     {gate.y[party].data(), -Word{party == Party::Bob}}, gate.lanes);
        gates.compute();
        for (Gate &gate : round)
          gates.pop(gate.kind, gate.z[party].data(), gate.lanes);
      }
    });
    EXPECT_EQ(both.taken.alice, counts.supplyWords());
    for (const std::vector<Gate> &round : rounds) {
      for (const Gate &gate : round) {
        for (size_t lane = 0; lane < gate.lanes; ++lane) {
          const auto value = [&](const ByParty<Lanes> &shares) {
            return (shares.alice[lane / 64] ^ shares.bob[lane / 64]) >> lane % 64 & 1;
          };
          ASSERT_EQ(value(gate.z), value(gate.x) & ~value(gate.y)) << lane << " of " << gate.lanes;
        }
      }
    }
  }
}

/// On operands of 0 a party sends its masks as they are. A mask that is used twice, or that stands
/// in the unused end of a word, would show the XOR of two secrets.
TEST(AndGates, SendEachMaskOnce) {
  const std::vector<size_t> rounds = {1, 63, 64, 5, 5, 130, 31, 33, 2, 190};
  for (const AndKind kind : {AndKind::Shared, AndKind::AliceKnows, AndKind::BobKnows}) {
    std::mt19937_64 random(2);
    DealtGates both;
    both.deal(20, random);
    both.together([&](Party, AndGates &gates) {
      for (const size_t lanes : rounds) {
        // What lies past an operand's lanes is another gate's, and must not travel either.
        Lanes zeros(4);
        zeros[lanes / 64] = ~Word{0} << lanes % 64;
        gates.push(kind, {zeros.data(), 0}, {zeros.data(), 0}, lanes);
        gates.compute();
      }
    });
    const auto factor = [&](size_t cot) {
      return (both.products.alice[cot / 64].factors >> cot % 64 & 1) != 0;
    };
    size_t gate = 0;
    for (size_t round = 0; round < rounds.size(); gate += rounds[round++]) {
      const test::Message &sent = both.link.garbler.sent.at(round);
      const size_t bits = wordsFor(rounds[round]) * kWordBits;
      ASSERT_EQ(sent.size() * 8, kind == AndKind::Shared ? 2 * bits : bits);
      for (size_t place = 0; place < sent.size() * 8; ++place) {
        const size_t own = gate + place % bits;
        const size_t cot =
            kind == AndKind::Shared ? own / 32 * 64 + own % 32 + place / bits * 32 : own;
        ASSERT_EQ(bitIn(sent, place), place % bits < rounds[round] && factor(cot))
            << "round " << round << ", bit " << place;
      }
    }
  }
}

} // namespace
} // namespace wavegate::share
