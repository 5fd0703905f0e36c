// Both parties of silent OT, where a test can watch their secrets.
#pragma once

#include "runtime/crypto/random.h"
#include "runtime/ot/cot.h"
#include "test/unit/ot/dealt_party.h"
#include "test/unit/ot/memory_link.h"

#include <valgrind/memcheck.h>

namespace wavegate::test {

using SecretWatch = std::function<void(std::span<const Block>)>;

/// Two iterations on a random base, whose keys, bases, COTs and products `watch` is shown.
inline void expandWatched(OtBackEnd backEnd, const SecretWatch &watch) {
  const StackWiper wiper;
  const SecretVector<Block> secrets = crypto::randomLabels(2);
  watch(secrets);
  MemoryLink links[2];
  for (const bool isSender : {true, false}) {
    ot::SilentKeys keys = dealtKeys(isSender);
    keys.offset = secrets[0].times(isSender);
    keys.root = secrets[1].times(isSender);
    const SecretVector<Block> base = crypto::randomLabels(kDeepSet.baseSize());
    watch(base);
    const auto party = [&](MemoryLink &link, const std::vector<ot::ParameterSet> &sets) {
      return extensionOf(isSender ? link.garbler : link.evaluator, keys, base, backEnd, sets);
    };
    // An iteration that keeps nothing shows what the other keeps, hashes and has to spare.
    SecretVector<Block> cots(kDeepSet.columns());
    party(links[0], {kDeepSet}).make({}, cots);
    watch(cots);
    ot::Extension extension = party(links[1], {kDeepSet, kDeepSet});
    SecretVector<ot::Products> products(21);
    for (int call = 0; call < 2; ++call) {
      extension.make(products, {});
      watch({reinterpret_cast<const Block *>(products.data()), products.size()});
      extension.make({}, std::span(cots).first(64));
      watch(std::span(cots).first(64));
    }
  }
}

/// The start of a session with its bootstrap, which for a large total serves chosen inputs. `watch`
/// is shown the offset and the COTs.
inline void bootstrapWatched(uint64_t totalCots, const SecretWatch &watch) {
  const StackWiper wiper;
  const crypto::Delta delta;
  watch({&delta.exposeToGarble(), 1});
  MemoryLink link;
  const auto play = [&](End &end, const crypto::Delta *offset) {
    end.alter = [](size_t, Message &sent) { VALGRIND_MAKE_MEM_DEFINED(sent.data(), sent.size()); };
    return launch(end, [&, offset] {
      const StackWiper wiperOfThread;
      SecretVector<Block> cots(128);
      if (totalCots < ot::kLeastSilentTransfers)
        ot::SilentOt(end, offset, {}, {.totalCots = totalCots}).makeCots(cots);
      else if (offset != nullptr)
        cots = ot::CotSender(end, *offset, {}, totalCots).offer(100);
      else
        cots = ot::CotReceiver(end, {}, totalCots).choose(crypto::randomBits(100));
      watch(cots);
    });
  };
  auto sender = play(link.garbler, &delta);
  play(link.evaluator, nullptr).get();
  sender.get();
}

} // namespace wavegate::test
