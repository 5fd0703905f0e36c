#include "runtime/ot/extension.h"

#include <algorithm>

namespace wavegate::ot {
namespace {

/// Removes up to `count` elements from the start of `from`, and returns them.
template <typename T>
std::span<T> takeFirst(std::span<T> &from, size_t count) {
  const std::span<T> first = from.first(std::min(count, from.size()));
  from = from.subspan(first.size());
  return first;
}

size_t cotsIn(std::span<Products> products, std::span<Block> cots) {
  return products.size() * kCotsPerWord + cots.size();
}

} // namespace

Extension::Extension(Channel &channel, const SilentKeys &keys, std::unique_ptr<Expander> expander,
                     Iterations iterations)
    : channel_(channel), keys_(keys), expander_(std::move(expander)),
      iterations_(std::move(iterations)) {}

void Extension::start(SecretVector<Block> cots) {
  if (expander_)
    expander_->setBase(cots);
  else
    spare_ = std::move(cots);
}

void Extension::make(std::span<Products> products, std::span<Block> cots) {
  takeSpare(products, cots);
  std::vector<Batch> batches;
  while (cotsIn(products, cots) != 0)
    batches.push_back(nextBatch(products, cots));
  if (!batches.empty())
    expander_->run(batches, channel_);
}

void Extension::takeSpare(std::span<Products> &products, std::span<Block> &cots) {
  const size_t count = std::min(spare_.size() - spareTaken_, cotsIn(products, cots));
  const std::span<Block> taken = std::span(spare_).subspan(spareTaken_, count);
  if (products.empty())
    std::ranges::copy(taken, takeFirst(cots, count).begin());
  else
    kernels_.hash(keys_.productSalt, keys_.isSender ? &keys_.offset : nullptr, cotNumber_,
                  taken.data(), takeFirst(products, count / kCotsPerWord).data(),
                  count / kCotsPerWord);
  spareTaken_ += count;
  cotNumber_ += count;
}

Batch Extension::nextBatch(std::span<Products> &products, std::span<Block> &cots) {
  const Iteration iteration = iterations_(iteration_);
  const ParameterSet &set = iteration.set;
  Batch batch{.iteration = iteration,
              .base = static_cast<unsigned>(iteration_ % 2),
              .firstTree = nextTree_,
              .treeNumber = treeNumber_,
              .columnNumber = columnNumber_,
              .cotNumber = cotNumber_};
  const uint32_t toKeep = iteration.kept - std::min(iteration.kept, batch.firstColumn());
  const uint32_t room = std::min(set.trees - nextTree_, expander_->mostTrees(!products.empty()));
  batch.trees = set.treesFor(std::min<size_t>(toKeep + cotsIn(products, cots), room << set.depth));
  batch.kept = std::min(toKeep, batch.columns());

  const uint32_t made = batch.columns() - batch.kept;
  batch.products = takeFirst(products, made / kCotsPerWord);
  batch.cots = takeFirst(cots, made);
  const size_t handedOut = cotsIn(batch.products, batch.cots);
  // Only the last batch of a call has any.
  spare_.resize(made - handedOut);
  spareTaken_ = 0;
  batch.spare = spare_;

  treeNumber_ += batch.trees;
  columnNumber_ += batch.columns();
  cotNumber_ += handedOut;
  nextTree_ = (nextTree_ + batch.trees) % set.trees;
  iteration_ += nextTree_ == 0;
  return batch;
}

} // namespace wavegate::ot
