#include "runtime/protocol/messages.h"
#include "test/unit/protocol/failures.h"

#include <gmock/gmock.h>

namespace wavegate::protocol {
namespace {

TEST(SideBySide, ThrowsTheFirstFailureUnlessALaterOneIsOfATest) {
  for (const Fault later : {Fault::Test, Fault::Machine}) {
    test::Links links = test::Loopback().link();
    const std::array<std::function<void()>, 2> actions{[] { fail(Fault::Peer, "the first"); },
                                                       [&] {
                                                         try {
                                                           std::ignore =
                                                               links.listening.receive(kDone, 0);
                                                         } catch (const Error &) {
                                                           fail(later, "the later");
                                                         }
                                                       }};
    EXPECT_THAT([&] { sideBySide(links.listening, actions); },
                testing::ThrowsMessage<Error>(later == Fault::Test ? "the later" : "the first"));
  }
}

} // namespace
} // namespace wavegate::protocol
