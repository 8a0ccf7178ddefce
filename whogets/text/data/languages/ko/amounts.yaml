# How Korean writes amounts. Model-labelled. docs/instruments.md describes the keys.
decimal: "."
spaces: false
to: 에서
own_currency: KRW
after_sums: 정도, 이상, 이하, 수준, 을, 입니다
ones: 일 이 삼 사 오 육 칠 팔 구
numbers:
  .nan: 몇, 수
scales:
  10: 십
  100: 백
  1000: 천
  10000: 만
  100000000: 억
  1000000000000: 조
currencies:
  EUR: 유로
  USD: 달러
  CNY: 위안
  JPY: 엔
  KRW: 원
units:
  "%": 퍼센트, 프로
  minute: 분
  hour: 시간
  day: 일, 영업일
  week: 주, 주일
  month: 개월, 달
  year: 년
  score: 점수, 평점
words:
  is: 는, 은
  and: 그리고
  hourly: 시간당
  daily: 매일
  weekly: 매주
  monthly: 매월, 매달, 월, /월
  yearly: 매년, 연간
  discount: 할인, 쿠폰
  interest: 금리, 이자, 이율
  fee: 수수료, 배송비
  deposit: 보증금, 계약금
  bonus: 보너스, 상여금
  raise: 연봉 인상
  refund: 환불
  tax: 세금
  chance: 확률, 가능성
  return: 수익률
  salary: 연봉, 급여, 임금
  monthly salary: 월급
  hourly wage: 시급
  ask for: 요구
  limit: 한도
  loan: 대출
  insurance: 보험료
  rent: 임대료
  payment: 납입금
  budget: 예산
  grant: 보조금, 장학금
  settlement: 보상금
  price: 가격, 요금
  within: 이내, 소요, 배송
  term: 상환 기간
  prison: 징역
  leave: 휴가
  warranty: 보증
  ago: 전에
  experience: 경력
  "": "#점 만점에, 월 #일, 오일, 일일, 일부, 일주, 일반, 일정, 일어, 구분, 만일, 주세요, 주십시오, 주시, 주요"
