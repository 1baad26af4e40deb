#include "rekeysim/embedded/scheduler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <tuple>

#include "rekeysim/embedded/random_stream.h"

namespace rekeysim::test {
namespace {

// The oracle is a plain search for the least deadline, priority and order of setting.
TEST(ManyAlarms, RingInOrderWhileTheyAreMovedAndStopped) {
    using embedded::Alarm;
    for (const std::uint32_t count : {10U, 33U, 300U}) {
        embedded::Scheduler clock;
        embedded::RandomStream random(count);
        std::deque<Alarm> alarms;
        std::map<std::uint32_t, std::tuple<core::Time, bool, int>> due;
        int order = 0;
        const auto set = [&](std::uint32_t which) {
            const core::Time at = clock.now() + core::Time(random.upTo(random.upTo(1) == 0 ? 3 : 500));
            alarms[which].startAt(at);
            due[which] = {at, which % 3 == 0, ++order};
        };
        const auto ring = [&](std::uint32_t which) {
            const auto first = std::min_element(due.begin(), due.end(),
                                                [](auto& a, auto& b) { return a.second < b.second; });
            ASSERT_EQ(first->first, which);
            ASSERT_EQ(std::get<0>(first->second), clock.now());
            due.erase(first);
            if (order < 20000) {
                const std::uint32_t stopped = random.upTo(count - 1);
                alarms[stopped].stop();
                due.erase(stopped);
                set(which);
                set(random.upTo(count - 1));
            }
        };
        for (std::uint32_t i = 0; i < count; ++i) {
            alarms.emplace_back(
                clock, [&, i] { ring(i); }, i % 3 == 0 ? Alarm::Priority::late : Alarm::Priority::normal);
            set(i);
        }
        clock.runUntil(core::Time(100000000));
        EXPECT_GE(order, 20000);
        EXPECT_TRUE(due.empty());
    }
}

TEST(ManyAlarms, OneThatIsStoppedOrPutOffIsNoEventAndMayBeDestroyed) {
    embedded::Scheduler clock;
    int rings = 0;
    std::deque<embedded::Alarm> alarms;
    for (int i = 0; i < 100; ++i) {
        embedded::Alarm& alarm = alarms.emplace_back(clock, [&] { ++rings; });
        alarm.startAt(core::Time(10 + (i % 7)));
        alarm.startAt(i % 2 == 0 ? core::never : core::Time(50));
    }
    while (alarms.size() > 60) {
        alarms.pop_front();
    }
    clock.runUntil(core::Time(49));
    EXPECT_EQ(clock.events(), 0U);
    clock.runUntil(core::Time(50));
    EXPECT_EQ(rings, 30);
    EXPECT_EQ(clock.events(), 30U);
}

}  // namespace
}  // namespace rekeysim::test
