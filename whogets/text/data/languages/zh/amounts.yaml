# How Chinese writes amounts. Model-labelled. docs/instruments.md describes the keys.
decimal: "."
also: [wuu, yue]
spaces: false
to: 到, 至
percent_before: 百分之
tenths_off: 折
own_currency: CNY
after_sums: 左右, 上下, 以上, 以下, 以内, 之间, 之間, 比较, 比較, 起, 是, 的, 就
ones: 一 二|两|兩 三 四 五 六 七 八 九
numbers:
  0: 零
  0.5: 半
  .nan: 几, 幾, 数, 點, 点
scales:
  10: 十
  100: 百
  1000: 千, k
  10000: 万, 萬, w
  100000000: 亿, 億
currencies:
  EUR: 欧元, 歐元
  USD: 美元, 美金
  GBP: 英镑, 英鎊
  CNY: 元, 块钱, 块, 人民币, 元人民币, ¥, rmb
  JPY: 日元, 日圓, 円
  KRW: 韩元
units:
  minute: 分钟, 分鐘
  hour: 小时, 个小时, 小時
  day: 天, 个工作日, 工作日
  week: 周, 週, 个星期, 星期
  month: 个月, 個月
  year: 年
  stars: 颗星
  score: 评分, 得分, 評分
words:
  is: 为, 是, 為
  and: 和, 并且
  hourly: 每小时
  daily: 每天, 每日
  weekly: 每周
  monthly: 每月, 每个月, /月
  yearly: 每年
  discount: off, 折扣, 优惠, 優惠, 立减
  interest: 利率, 利息, 年利率, 年化利率
  fee: 运费, 運費, 手续费, 服务费, 费用, 手續費
  deposit: 押金, 首付, 定金
  bonus: 奖金, 獎金
  raise: 加薪, 涨薪
  refund: 退款
  tax: 税
  chance: 概率, 几率, 可能性, 风险
  return: 收益率, 回报率
  salary: 工资, 薪资, 薪水, 薪酬, 收入, 年薪, 工資
  monthly salary: 月薪, 月收入
  hourly wage: 时薪
  ask for: 要求
  limit: 额度, 額度
  loan: 贷款, 貸款, 借款
  insurance: 保费, 保险
  rent: 房租, 租金
  payment: 付款, 还款
  monthly payment: 月供
  budget: 预算
  grant: 补贴, 奖学金
  settlement: 赔偿, 补偿
  price: 价格, 售价, 價格
  within: 内, 等待, 送达
  term: 期限
  prison: 有期徒刑
  leave: 假期, 年假
  warranty: 保修
  ago: 前
  experience: 经验, 的经验, 工作经验
  "": 满分#分, 第#, 第一, 第二, 第三, 第四, 第五, 第六, 第七, 一块, 十分, 一天到晚, 一年级, 千万不, 千万别, 千万要
