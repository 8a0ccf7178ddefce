# How Japanese writes amounts. Model-labelled. docs/instruments.md describes the keys.
decimal: "."
spaces: false
to: から
tenths: 割
own_currency: JPY
after_sums: 程度, 前後, 以上, 以下, ほど, くらい, ぐらい, を, が, で, は
ones: 一 二 三 四 五 六 七 八 九
numbers:
  0.5: 半
  .nan: 数
scales:
  10: 十
  100: 百
  1000: 千
  10000: 万
  100000000: 億
  1000000000000: 兆
currencies:
  EUR: ユーロ
  USD: ドル, 米ドル
  GBP: 英ポンド
  CNY: 元, 人民元
  JPY: 円
  KRW: ウォン
units:
  "%": パーセント
  minute: 分間, 分以内, 分ほど, 分程度
  hour: 時間
  day: 日, 日間, 営業日
  week: 週間
  month: か月, ヶ月, カ月, ヵ月
  year: 年, 年間
  stars: つ星
  score: スコア, 評価, 点数
words:
  is: は
  hourly: 1時間あたり
  daily: 毎日, 1日あたり
  weekly: 毎週
  monthly: 毎月, 月額, 月々, /月
  yearly: 毎年, 年額
  discount: 割引, 値引き, オフ, off, 引き, クーポン
  interest: 金利, 利率, 年利, 利息
  fee: 手数料, 送料
  deposit: 頭金, 敷金
  bonus: ボーナス, 賞与
  raise: 昇給
  refund: 返金
  tax: 税
  chance: 確率, 可能性
  return: 利回り
  salary: 給与, 給料, 年収, 年俸, 収入
  monthly salary: 月給, 月収
  hourly wage: 時給
  ask for: 希望
  limit: 限度額
  loan: ローン, 融資, 借入
  insurance: 保険料
  rent: 家賃
  payment: 支払い, 返済額
  budget: 予算
  grant: 補助金, 奨学金
  settlement: 補償, 賠償
  price: 価格, 値段, 料金
  within: 以内, かかり, お届け
  term: 返済期間
  prison: 懲役
  leave: 休暇
  warranty: 保証
  ago: 前
  experience: の経験
  "": "税込, 税抜, #点満点中, #年目, #日目, 月#日, 一日中, 十分"
