"""Simulated support questions in four languages: a frame around a subject, with a circumstance."""

import numpy as np

from tests import build

# Frames, subjects and circumstances. A subject's forms are parted by a slash.
LANGUAGES = {
    "German": (
        "Wo finde ich die {}{}?|Ich habe eine Frage zur {}{}.|Hallo, was ist mit meiner {}{}?|Bitte prüfe die {}{}|"
        "Können Sie mir bei der {}{} helfen?|Die {}{} ist mir unklar",
        "Rückerstattung/Rueckerstattung/Gebührenrückerstattung/Erstattung|Lieferung/Paketlieferung/Lieferadresse|"
        "Kündigung/Vertragskündigung/Kündigungsfrist|Rechnung/Monatsrechnung/Rechnungskopie|Anmeldung/Neuanmeldung|"
        "Garantie/Garantieverlängerung|Überweisung/Auslandsüberweisung|Kreditkarte/Ersatzkarte",
        "| von gestern| in der App| für meine Mutter| vom letzten Monat| im Kundenkonto| für unsere Firma| aus Köln",
    ),
    "Japanese": (
        "{1}{0}について教えてください。|{1}{0}はどうなっていますか|すみません、{1}{0}がわかりません|{1}{0}を確認したいです|"
        "{1}{0}の件で困っています|{1}{0}はどこですか？",
        "返金/返金手続き/返金状況|配送/配送先/配送日|解約/解約方法|請求書/請求額|ログイン/ログイン画面|保証/保証期間|振込/海外振込|カード/カード番号",
        "|昨日の|アプリの|母の|先月の|会社の|東京での|新しい",
    ),
    "Chinese": (
        "请问{1}{0}怎么办|我想了解{1}{0}|你好，{1}{0}有问题|帮我查一下{1}{0}|{1}{0}在哪里看？|为什么{1}{0}不对",
        "退款/退款进度/退款申请|快递/快递地址|注销/注销流程|发票/电子发票|登录/登录密码|保修/保修期限|转账/跨境转账|信用卡/信用额度",
        "|昨天的|手机上的|我妈妈的|上个月的|公司的|北京的|新的",
    ),
    "Thai": (
        "ขอสอบถามเรื่อง{}{}|ช่วยตรวจสอบ{}{}หน่อย|มีปัญหากับ{}{}ครับ|อยากทราบ{}{}ค่ะ|{}{}อยู่ที่ไหน|ไม่เข้าใจ{}{}",
        "คืนเงิน/การคืนเงิน/สถานะคืนเงิน|จัดส่ง/วันจัดส่ง|ยกเลิก/วิธียกเลิก|ใบเสร็จ/สำเนาใบเสร็จ|รหัสผ่าน/ลืมรหัสผ่าน|ประกัน/ระยะประกัน|"
        "โอนบัญชี/ค่าโอนบัญชี|บัตรเครดิต/วงบัตรเครดิต",
        "|เมื่อวาน|ในแอป|ของแม่|เดือนที่แล้ว|ของบริษัท|ที่กรุงเทพ|ล่าสุด",
    ),
}


def questions(size, language="German", seed=0):
    """The questions, and the number of each one's subject. Subject 0 is refunds."""
    rng = np.random.default_rng(seed)
    frames, subjects, circumstances = (part.split("|") for part in LANGUAGES[language])
    topics = rng.integers(len(subjects), size=size)
    forms = [rng.choice(subjects[topic].split("/")) for topic in topics]
    return [rng.choice(frames).format(form, rng.choice(circumstances)) for form in forms], topics


def failures(topics, weak=(0,), seed=0):
    return np.random.default_rng([seed, 1]).random(len(topics)) < np.where(np.isin(topics, weak), 0.7, 0.1)


def bot(size=500, weak=(0,), dataset="bot", as_input=str):
    """Stores a bot whose `weak` subjects fail `correct`, by the judge `model`. Gives it with subjects and failures."""
    texts, topics = questions(size)
    failed = failures(topics, weak)
    stored = build.items(
        [{"id": f"i{n}", "input": as_input(t), "output": "Gern."} for n, t in enumerate(texts)], dataset
    )
    build.ratings((~failed).tolist(), dataset, rater="model", rater_kind="judge")
    return stored, topics, failed
