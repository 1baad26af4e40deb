#include "rekeysim/core/io/rate_log.h"

#include <gtest/gtest.h>

#include "rekeysim/embedded/random_stream.h"
#include "support.h"

namespace rekeysim::test {
namespace {

using LogSettings = std::map<std::string, std::string>;

core::RateProfile profileOfLog(const std::string& text, LogSettings settings = {}) {
    settings.insert(
        {{"rateLog", text}, {"timeColumn", ""}, {"rateColumn", ""}, {"timeUnit", ""}, {"rateUnit", ""}});
    return core::rateLogIn(Values({}, settings));
}

/// Whether the log gives 2,000 bit/s for two minutes, and then nothing.
void expectTwoMinutes(const char* text, const LogSettings& settings = {}) {
    EXPECT_EQ(errorOf([&] {
                  const core::RateProfile profile = profileOfLog(text, settings);
                  EXPECT_EQ(profile.rateAt(0s), 2000) << text;
                  EXPECT_EQ(profile.bitsBy(100h), 240000) << text;
              }),
              "")
        << text;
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
             "2100/2/28 23:59,12500\n2100.3.1 0:00:30,1250.5\n2100-02-28 24:01,0\n",
             "99:59:00,12500\n100:00:30,1250.5\n100:01:00,0\n",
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
             {"x,1\n5,1", "line 1 of the log: the row is neither"},
             {"time,rate\n0,1\n5,", "line 3 of the log: the row has no key rate"},
             {"time,rate\n0,12,5", "line 2 of the log: the row has 3 cells"},
             {"0,1\n5,\"1\n6,1", "line 2 of the log: a quote is never closed"},
             {"0;12.500\n5;9.800", "decimals or for thousands"},
             {"0;1,5\n5;1.5", "line 2 of the log: \"1.5\" is not a key rate"},
             {"0,1\n5,1\n5,2", "line 3 of the log: the time \"5\" is not after"},
             {"0,\n5,1", "line 1 of the log: the row is neither"},
             {"#N/A,1\n5,1", "line 1 of the log: the row is neither"},
             {"time,rate\n#DIV/0!,1\n5,1", "line 2 of the log: \"#DIV/0!\" is not a time"},
             {"0;1\n#####;2\n9;1", "line 2 of the log: \"#####\" is not a time"},
             {"0,-1", "out of range"},
             {"0,1e999", "is not a key rate"},
             {"01/02/2025 10:00,1", "is not a time"},
             {"01.02.25 10:00,1", "is not a time"},
             {"12:30,1", "is not a time"},
             {"45717.5,1", "may not be in seconds"},
             {"time,rate (bit/frame)\n0,1", "unit in \"rate (bit/frame)\""},
             {"time,Key Rate Bps\n0,1", "unknown or unclear"},
             {"time,rate (k bit/s)\n0,1", "unknown or unclear"},
             {"time,rate (10^3 bit/s)\n0,1", "unknown or unclear"},
             {"time,key rate (x1000 bps)\n0,1", "unknown or unclear"},
             {"time,raw key rate (bps)\n0,1", "no key rate column"},
             {"time,Attenuation dB\n0,1", "no key rate column"},
             {"time,error rate\n0,1", "no key rate column"},
             {"time,rate A,rate B\n0,1,2", "does not tell"},
         }) {
        EXPECT_PRED2(contains, errorOf([text = text] { profileOfLog(text); }), message);
    }
}

TEST(RateLog, FindsItsHeaderAmongCommentsAndTitles) {
    for (const char* text : {
             "# t skr\n0.0e+00 2.0e+03\n1.2e+02 0.0e+00\n",
             "# rate time qber\n2000 0 0.02\n0 120 0.5\n",
             "# time rate\n1 0 2000\n2 120 0\n",
             "#\ttime\trate\n0\t2000\n120\t0\n",
             "#,time,rate\n1,0,2000\n2,120,0\n",
             "time (min) rate (kbit/s) qber\n0 2 0.02\n2 0 0.5\n",
             "# time (min), rate (kbit/s)\n# site A, fibre 2\n#\n0,2\n2,0\n",
             "# time, rate\n# min, kbit/s\n0,2\n2,0\n",
             "time (s),rate (bit/s)\n# one row every 2 min, at most 2 kbit/s\n0,2000\n120,0\n",
             "Time series, key rates\nrate (kbit/s),time (min)\n2,0\n0,2\n",
             "Zeit (min);Rate\n# Strecke 3\n0;2000\n2;0\n",
             "Day 3 of the 72 h trial at site D on a 10 Gbit/s line\ntime,rate\n0,2000\n120,0\n",
             "# times in s and rates in bit/s\n0,2000\n120,0\n",
             "Field trial, link 3\n0,2000\n120,0\n",
             "Zeit in Sekunden;Rate\n0;2000\n120;0\n",
             "Keys of 32 bytes, pulses at 1 MHz, rates in bits per second\nt,skr\n0,2000\n120,0\n",
             "#####\n### 2025 ###\n2025\n0 2000\n#60 7\n120 0\n",
             "x,y\n0,2000\n120,0\n",
             "time,alice-bob\n0,2000\n120,0\n",
             "time of day (s),rate\n0,2000\n120,0\n",
             "Messung;Rate\n10:00:00;2000\n10:02:00;0\n",
             "time,rate,unit\n0,2000,bit/s\n120,0,bit/s\n",
         }) {
        expectTwoMinutes(text);
    }
}

TEST(RateLog, RefusesWhatIsInDoubtUntilTheParametersSettleIt) {
    const LogSettings kilobits{{"rateUnit", "kbit/s"}};
    const LogSettings minutes{{"timeUnit", "min"}};
    const LogSettings first{{"timeColumn", "1"}, {"rateColumn", "2"}};
    struct Case {
        const char* text;
        const char* cause;
        LogSettings settings;
    };
    for (const auto& [text, cause, settings] : std::initializer_list<Case>{
             {"# measured in kbps\n0,2\n120,0", "line 1 of the log: it says \"kbps\"", kilobits},
             {"Link 3 (kbit/s)\nt,skr\n0,2\n120,0", "it says \"kbit/s\"", kilobits},
             {"0,2\n120,0\n# all in kilobits", "line 3 of the log: it says \"kilobits\"", kilobits},
             {"# in 1000 bit/s\n0 2\n120 0", "it says \"bit/s\"", kilobits},
             {"t,skr,u\n0,2,kbps\n120,0,kbps", "the unit \"kbps\" stands apart", kilobits},
             {"time,rate x1000\n0,2\n120,0", "unknown or unclear", kilobits},
             {"time,rate (KiB/s)\n0,0.244140625\n120,0", "unknown or unclear", {{"rateUnit", "1024B/s"}}},
             {"time,rate (keys/s)\n0,8\n120,0", "unknown or unclear", {{"rateUnit", "250 bit/s"}}},
             {"# time in minutes\n0,2000\n2,0", "it says \"minutes\"", minutes},
             {"Tiempo en minutos;SKR\n0;2000\n2;0", "unit in \"Tiempo en minutos\"", minutes},
             {"Zeit in Minuten;Wert\n0;2000\n2;0", "Minuten", minutes},
             {"time,unit,rate\n0,min,2000\n2,min,0", "the unit \"min\" stands apart", minutes},
             {"time (10 s),rate\n0,2000\n12,0", "unknown or unclear", {{"timeUnit", "10s"}}},
             {"time_10s,rate\n0,2000\n12,0", "unknown or unclear", {{"timeUnit", "10s"}}},
             {"# units of 10 s\n0,2000\n12,0", "it says \"s\"", {{"timeUnit", "10s"}}},
             {"# keys per second\n0,8\n120,0", "it says \"keys\"", {{"rateUnit", "250bps"}}},
             {"time_msecs,rate\n0,2000\n120000,0", "unknown or unclear", {{"timeUnit", "ms"}}},
             {"40000,2000\n40120,0", "may not be in seconds", {{"timeUnit", "s"}}},
             {"attenuation,skr\n0,2000\n120,0", "there is no time column", {{"timeColumn", "Attenuation"}}},
             {"run,key rate\n# link 3\n0,2000\n120,0", "there is no time column", {{"timeColumn", "1"}}},
             {"time,total keys\n0,2000\n120,0", "there is no key rate column", {{"rateColumn", "2"}}},
             {"time,key fraction\n0,2000\n120,0", "there is no key rate column", {{"rateColumn", "2"}}},
             {"# distance_km rate\n0,2000\n120,0", "suggests other columns", first},
             {"time key rate qber\n0 2000 1\n120 0 1", "does not tell", first},
             {"rate,Zeit\n2000,0\n0,120", "there is no time column", {{"timeColumn", "Zeit"}}},
             {"7,0,2000\n8,120,0", "does not tell", {{"timeColumn", "2"}, {"rateColumn", "3"}}},
             {"A,2000,0\nA,0,120", "", {{"timeColumn", "3"}, {"rateColumn", "2"}}},
             {"time,rate A (bit/s),rate B (kbit/s)\n0,1,2\n120,1,0",
              "does not tell",
              {{"rateColumn", "rate b"}}},
             {"a,b (min),c (kbit/s)\n5,0,2\n5,2,0",
              "does not tell",
              {{"timeColumn", "2"}, {"rateColumn", "3"}}},
         }) {
        const std::string error = errorOf([text = text] { profileOfLog(text); });
        EXPECT_PRED2(contains, error, cause) << text;
        EXPECT_PRED2(contains, error, settings.begin()->first) << text;
        expectTwoMinutes(text, settings);
    }
}

TEST(RateLog, AParameterOverrulesTheHeaderButNotTheUnitOfANumber) {
    expectTwoMinutes("time (s),rate (bit/s)\n0,2\n120 s,0", {{"timeUnit", "h"}, {"rateUnit", "kbps"}});
}

TEST(RateLog, RefusesParametersThatDoNotFit) {
    const char* log = "loss,rate\n0,1\n5,2";
    for (const auto& [settings, message] : std::initializer_list<std::pair<LogSettings, const char*>>{
             {{{"timeColumn", "0"}}, "timeColumn: there is no column 0"},
             {{{"timeColumn", "3"}}, "no single column is \"3\", as timeColumn says"},
             {{{"rateColumn", "skr"}}, "no single column is \"skr\", as rateColumn says"},
             {{{"timeColumn", "2"}, {"rateColumn", "rate"}}, "one column cannot have both"},
             {{{"rateColumn", "rate"}}, "there is no time column"},
             {{{"timeUnit", "kbps"}}, "timeUnit: \"kbps\" is not a unit of time"},
             {{{"rateUnit", "0bps"}}, "rateUnit: \"0bps\" is not a unit of key rate"},
         }) {
        EXPECT_PRED2(contains, errorOf([&, settings = settings] { profileOfLog(log, settings); }), message);
    }
    EXPECT_PRED2(contains,
                 errorOf([] { profileOfLog("t,skr,u\n0,2,kbps\n5,2,Mbps", {{"rateUnit", "kbps"}}); }),
                 "line 3 of the log: the unit \"Mbps\"");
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
        ASSERT_TRUE(error.empty() || contains(error, "rateLog: line ")) << text << error;
        accepted += error.empty() ? 1 : 0;
    }
    EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace rekeysim::test
