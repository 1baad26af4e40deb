#include "rekeysim/core/keys/rate_log.h"

#include <gtest/gtest.h>

#include "rekeysim/embedded/random_stream.h"
#include "support.h"

namespace rekeysim::test {
namespace {

core::RateProfile profileOfLog(const std::string& text) {
    return core::rateLogIn(Values({}, {{"log", text}}), "log");
}

TEST(RateLog, ReadsTheSameLogHoweverItIsSaved) {
    for (const char* text : {
             "0,12500\n90,1250.5\n120,0",
             "0 12500\n  90   1250.5\n120 0\n",
             "\xef\xbb\xbftime;key rate\r\n0;12500\r\n;\r\n\r\n90;1250,5\r\n120;0\r\n",
             "sep=;\rZeit (min);Rate [kbit/s]\r0;12,5\r1,5;1,2505\r2;0\r",
             "Field trial, link 3\n\n\"time\",\"key\nrate\"\n\"0\",\"12,500\"\n90,\"1,250.5\"\n120,0,,\n",
             "t\tSKR\nms\tMbit/s\n0\t1.25E-02\n90000\t1.2505e-3\n120000\t0\n",
             "# time_s,rate_bps\n1700000000,12500\n# a remark\n1700000090,1250.5\n1700000120,0\n",
             "id,secretKeyRateKbps,sifted rate,QBER,timeMs\nA,12.5,9,1,0\nA,1.2505,9,1,9e4\nA,0,9,1,12e4\n",
             "time;rate\n0 s;12 500 bit/s\n1,5 min;1.250,5\n2min;0\n",
             "date,rate\n2024-02-29T23:59:00Z,12500\n2024-03-01T01:00:30+01:00,1250.5\n2024-03-01 00:01,0\n",
             "31.12.2024 23:59:00,5;12500\n01.01.2025 00:00:30,5;1250,5\n01.01.2025 00:01:00,5;0\n",
             "time,rate (B/s)\n9:59:00,1562.5\n10:00:30,156.3125\n10:01:00,0\n",
         }) {
        SCOPED_TRACE(text);
        const core::RateProfile profile = profileOfLog(text);
        EXPECT_NEAR(profile.rateAt(89999ms), 12500, 1e-9);
        EXPECT_NEAR(profile.rateAt(90001ms), 1250.5, 1e-9);
        EXPECT_NEAR(static_cast<double>(profile.bitsBy(1h)), (90 * 12500) + (30 * 1250.5), 1);
    }
}

TEST(RateLog, NamesTheLineAndTheCause) {
    for (const auto& [text, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"", "line 1 of the log: it ends without a row"},
             {"rates.csv", "readFile"},
             {"PK\x03\x04", "workbook or UTF-16"},
             {"0,1\r\n\r\n5,n/a", "line 3 of the log: \"n/a\" is not a key rate"},
             {"x,1\n5,1", "line 1 of the log: it does not tell"},
             {"time,rate\n0,1\n5,", "line 3 of the log: the row has no key rate"},
             {"time,rate\n0,12,5", "line 2 of the log: the row has 3 cells"},
             {"0,1\n5,\"1\n6,1", "line 2 of the log: a quote is never closed"},
             {"0;12.500\n5;9.800", "decimals or for thousands"},
             {"0;1,5\n5;1.5", "line 2 of the log: \"1.5\" is not a key rate"},
             {"0,1\n5,1\n5,2", "line 3 of the log: the time \"5\" is not after"},
             {"0,-1", "out of range"},
             {"0,1e999", "is not a key rate"},
             {"01/02/2025 10:00,1", "is not a time"},
             {"12:30,1", "is not a time"},
             {"45717.5,1", "may not be in seconds"},
             {"time,rate (bit/frame)\n0,1", "unit in \"rate (bit/frame)\""},
             {"time,Key Rate Bps\n0,1", "unknown or unclear"},
             {"time,rate (k bit/s)\n0,1", "unknown or unclear"},
             {"time,rate (10^3 bit/s)\n0,1", "unknown or unclear"},
             {"time,key rate (x1000 bps)\n0,1", "unknown or unclear"},
             {"time,raw key rate (bps)\n0,1", "does not tell"},
             {"time,Attenuation dB\n0,1", "does not tell"},
             {"time,error rate\n0,1", "does not tell"},
             {"time,rate A,rate B\n0,1,2", "does not tell"},
         }) {
        EXPECT_PRED2(contains, errorOf([text = text] { profileOfLog(text); }), message);
    }
}

TEST(RateLog, AnyDamageGivesAProfileOrAMessageWithALine) {
    const std::string log =
        "time (s);\"key rate\" [kbit/s]\r\n2025-03-01 12:00:00;12,5\n2025-03-01 12:00:01.5;1e3\n";
    const std::string letters = "0123456789.,;:-+e\"\n\r\t #/(\xc2\xa0";
    embedded::RandomStream random(1);
    int accepted = 0;
    for (int i = 0; i < 5000; ++i) {
        std::string text = log;
        for (std::uint32_t edits = random.upTo(3); edits > 0 && !text.empty(); --edits) {
            text.replace(random.upTo(text.size() - 1), random.upTo(20), random.upTo(2),
                         letters[random.upTo(letters.size() - 1)]);
        }
        const std::string error = errorOf([&] { EXPECT_GE(profileOfLog(text).bitsBy(1h), 0) << text; });
        ASSERT_TRUE(error.empty() || contains(error, "log: line ")) << text << error;
        accepted += error.empty() ? 1 : 0;
    }
    EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace rekeysim::test
