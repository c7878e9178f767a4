"""What is masked in a text, and what is left."""

import pandas as pd
import pytest

from casekit.corpus.masking import mask


@pytest.mark.parametrize(
    ("private", "kind"),
    [
        *[(n, "phone") for n in ("(808) 555-0100", "808.555.0100", "1-808-555-0100", "8085550100", "555-0100")],
        *[(n, "phone") for n in ("+44 20 7946 0958", "020 7946 0958", "+1 (808) 555-0100")],
        *[(n, "phone") for n in ("06-12345678", "079 123 45 67", "612 345 678", "6123 4567", "(02) 5550 1234")],
        *[(n, "phone") for n in ("138 0013 8000", "0044 20 7946 0958", "０９０－１２３４－５６７８", "20 12 34 56")],
        *[(n, "phone") for n in ("030 1234 5678 90", "98765 43210", "8 (495) 123-45-67", "(11) 91234-5678")],
        *[(n, "phone") for n in ("06.12.34.56.78", "0171/1234567", "91 234 56 78", "٠٥٠١٢٣٤٥٦٧")],
        *[(n, "iban") for n in ("DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432", "NL91 ABNA 0417 1643 00")],
        *[(n, "iban") for n in ("FR14 2004 1010 0505 0001 3M02 606", "no93 8601 1117 947")],
        *[(n, "card") for n in ("4111 1111 1111 1111", "4111-1111-1111-1111", "378282246310005")],
        *[(n, "ssn") for n in ("078-05-1120", "078 05 1120", "078051120")],
        ("a.o'b+c@mail.example.org", "email"),
        *[(n, "ssn") for n in ("QQ 12 34 56 C", "QQ123456C", "19610703-1234", "610703-1234", "131052-308T")],
        *[(n, "ssn") for n in ("RSSMRA85T10A562S", "12345678Z", "X1234567L", "65 170839 J 003", "85.07.30-033.61")],
        *[(n, "ssn") for n in ("1 85 05 78 006 084 36", "070361-1234")],
        *[(n, "ip") for n in ("203.0.113.7", "10.0.0.1", "192.168.100.200")],
    ],
)
def test_private_numbers_and_addresses_are_masked(private, kind):
    assert mask(pd.Series([f"{private},{private} or x:{private}."]))[0] == f"[{kind}],[{kind}] or x:[{kind}]."


def test_masking_leaves_addresses_dates_and_sums():
    texts = pd.Series(["44-100 Kahinani Pl 96744", "on 2024-03-15 or 03/15/2024 at 10:30", "$1,250,000.00", ""])
    more = ["2019-2020", "in 2019, 2020 and 2021", "15.03.2024 10:30", "01.02.24 1400", "2301-2305 Main St", "20240315"]
    more += ["12 14 16 18 Elm", "open 0800-1700", "96744-1234", "12 500 000 €", "1. 2. 2024", "01.02.-15.03.2024"]
    texts = pd.concat(
        [texts, pd.Series([*more, "２０２４年３月１５日", "2024-03-15 2024-03-16", "US20 EAST ROAD 12345"])]
    )

    assert mask(texts).tolist() == texts.tolist()


@pytest.mark.parametrize(
    "text",
    [
        *("my password is {}", "My password is {}, and it fails", "Password: {}", "pwd={}", '{{"password": "{}"}}'),
        *("the password for the portal is {}.", "my password was '{}' until then"),
        *("https://example.org/reset?user=7&token={}", "see example.org/a#access_token={}.", "ftp://kim:{}@host/a"),
    ],
)
@pytest.mark.parametrize("secret", ["hunter2", "sunshine", "Tr0ub4dor!3", "correct-horse"])
def test_a_password_or_a_token_is_masked(text, secret):
    [masked] = mask(pd.Series([text.format(secret)]))
    assert "[secret]" in masked and secret[:5] not in masked and secret[-3:] not in masked


def test_other_credentials_are_masked():
    texts = [
        "my PIN is 4821",
        "Mein Passwort ist Sommer24",
        "from 2001:db8::8a2e:370:7334.",
        "/a?t=9f8e7d6c5b4a39281706",
    ]
    masked = ["my PIN is [secret]", "Mein Passwort ist [secret]", "from [ip].", "/a?t=[secret]"]
    assert mask(pd.Series(texts)).tolist() == masked


@pytest.mark.parametrize(
    "text",
    [
        *("Password:\r\nBlue42sky", "password - Blue42sky", "the wifi password's Blue42sky", "key safe code is 4821"),
        *("token: aB3dE5gH7jK9mN1p", "I used ghp_aBcDeFgHiJkLmNoPqRs", "https://h.example/aB3dE5gH7jK9mN1pQ3sT5vX7"),
    ],
)
def test_a_credential_at_the_end_is_masked(text):
    assert mask(pd.Series([text]))[0].endswith("[secret]")


def test_talk_of_passwords_versions_and_links_survives():
    texts = ["my password is not working", "The password is incorrect.", "password was changed", "password reset"]
    texts += ["my pin is blocked", "Mein Passwort ist abgelaufen", "I need a password to log in", "passwords: how?"]
    texts += ["version 10.2.1.6", "section 1.2.3.4", "at 10:30:45", "std::add::face", "example.org/a?page=2&lang=en"]
    assert mask(pd.Series(texts)).tolist() == texts
